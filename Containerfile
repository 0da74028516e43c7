# The program alone, in a small image. It builds the wheel's archive, which takes some minutes:
#   podman build --tag caulk .
#   podman run --rm --env AWS_ACCESS_KEY_ID --env AWS_SECRET_ACCESS_KEY caulk check s3://lake/orders

FROM docker.io/mambaorg/micromamba:2 AS micromamba

FROM docker.io/library/debian:12 AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /source
COPY . .
RUN ./dev wheel 3.12 && mkdir /opt/caulk && tar -xzf dist/*.tar.gz -C /opt/caulk --strip-components=1

FROM docker.io/library/debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* && useradd --create-home --uid 1000 caulk
COPY --from=build /opt/caulk /opt/caulk
ENV PATH=/opt/caulk/bin:$PATH
USER 1000
WORKDIR /home/caulk
ENTRYPOINT ["caulk"]
