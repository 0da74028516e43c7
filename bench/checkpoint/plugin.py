"""Times a write and two reads of localCheckpoint, with the plugin's seal and without.

The ways take turns in one JVM, in an order that reverses each round, after a round of warming up.
Every read's answer is compared with the source's. On Spark 4.3 or later, Spark's own seal is a
third way, and is off in the other two.
"""

import argparse
import os
import statistics
import time
from dataclasses import dataclass
from typing import Any

import caulk.spark
import psutil
import pyspark
from pyspark.sql import SparkSession

RELEASE = tuple(map(int, pyspark.__version__.split(".")[:2]))
ROW_BYTES = 100  # Three longs, a double, and strings of 64 and 4 bytes.
PARTITIONS = 16
LEVELS = {"disk": "DISK_ONLY", "default": "MEMORY_AND_DISK"}
PLAIN, PLUGIN, OWN = "plain", "plugin", "Spark's seal"
OWN_SEAL = "spark.checkpoint.local.verifyChecksum"


@dataclass
class Sample:
    write_seconds: float
    reads_seconds: float
    cpu_seconds: float

    @property
    def seconds(self) -> float:
        return self.write_seconds + self.reads_seconds


def rdd_of(checkpoint: Any) -> Any:
    return checkpoint._jdf.queryExecution().analyzed().rdd()


class Bench:
    def __init__(self, rows: int) -> None:
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        # The default level's rows must fit in memory, at about 2.5 times their size.
        megabytes = 1024 + rows * ROW_BYTES * 6 // 10**6
        settings = {
            "spark.jars": caulk.spark.jar(),
            "spark.plugins": "caulk.spark.SealPlugin",
            "spark.driver.memory": f"{megabytes}m",
            "spark.driver.extraJavaOptions": f"-Xms{megabytes}m -XX:+AlwaysPreTouch",
            "spark.log.level": "OFF",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        self.spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        self._jvm = psutil.Process(self.spark.sparkContext._gateway.proc.pid)
        self._rows = rows
        self._expected = self._read(self._source())

    def _source(self) -> Any:
        numbers = self.spark.range(0, self._rows, 1, PARTITIONS)
        noisy = numbers.selectExpr("id", "xxhash64(id) AS noise")
        text = "lpad(hex(noise), 64, 'padding') AS text"
        return noisy.selectExpr("*", "id % 99 AS small", "id / 7 AS real", text, "'same' AS tag")

    def _write(self, level: str) -> Any:
        if level == LEVELS["default"]:
            return self._source().localCheckpoint()
        if RELEASE >= (4, 0):
            return self._source().localCheckpoint(True, getattr(pyspark.StorageLevel, level))
        stored = self._source().localCheckpoint(eager=False)  # As Delta 3 sets a level.
        levels = self.spark._jvm.org.apache.spark.storage.StorageLevel
        rdd_of(stored).persist(levels.fromString(level)).doCheckpoint()
        return stored

    @staticmethod
    def _read(df: Any) -> Any:
        return df.selectExpr("bit_xor(xxhash64(*))").collect()

    def _cpu_seconds(self) -> float:
        return sum(self._jvm.cpu_times()[:2])

    def run(self, way: str, level: str) -> Sample:
        spark = self.spark
        spark.conf.set("spark.caulk.seal.enabled", way == PLUGIN)
        for switch in ("enabled", "forceSerialized"):
            spark.sparkContext._jsc.sc().conf().set(f"{OWN_SEAL}.{switch}", str(way == OWN))
        spark._jvm.System.gc()

        cpu, start = self._cpu_seconds(), time.monotonic()
        stored = self._write(level)
        written = time.monotonic()
        answers = [self._read(stored), self._read(stored)]
        sample = Sample(written - start, time.monotonic() - written, self._cpu_seconds() - cpu)

        assert answers == [self._expected] * 2, way
        assert ("sealed" in stored._jdf.queryExecution().simpleString()) == (way == PLUGIN)
        rdd_of(stored).unpersist(True)
        return sample


def spread(ratios: list[float]) -> str:
    return f"{statistics.median(ratios):.3f} ({min(ratios):.2f}-{max(ratios):.2f})"


def row(level: str, way: str, samples: list[Sample], plain: list[Sample]) -> str:
    pairs = list(zip(samples, plain, strict=True))
    cells = [
        level,
        way,
        f"{statistics.median(sample.write_seconds for sample in samples):.2f}",
        f"{statistics.median(sample.reads_seconds for sample in samples):.2f}",
        spread([ours.seconds / base.seconds for ours, base in pairs]),
        spread([ours.cpu_seconds / base.cpu_seconds for ours, base in pairs]),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--levels", nargs="+", choices=LEVELS, default=list(LEVELS))
    options = parser.parse_args()
    rows = int(options.gigabytes * 1e9 / ROW_BYTES)
    bench = Bench(rows)
    ways = [PLAIN, PLUGIN, OWN] if RELEASE >= (4, 3) else [PLAIN, PLUGIN]

    print(f"Spark {pyspark.__version__}, {rows:,} rows, medians of {options.rounds} rounds\n")
    print("| Level | Way | Write, s | Two reads, s | Time over plain | CPU over plain |")
    print("| --- " * 6 + "|")
    for level in map(LEVELS.__getitem__, options.levels):
        samples: dict[str, list[Sample]] = {way: [] for way in ways}
        for turn in range(1 + options.rounds):
            for way in ways if turn % 2 else reversed(ways):
                samples[way].append(bench.run(way, level))
        for way in ways:
            print(row(level, way, samples[way][1:], samples[PLAIN][1:]), flush=True)
    print(f"\nLoad average at the end: {os.getloadavg()[1]:.1f}")
    bench.spark.stop()


if __name__ == "__main__":
    main()
