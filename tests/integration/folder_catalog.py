"""Lets PyIceberg write tables that are only folders, with heads named `vN.metadata.json`."""

from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import CommitTableResponse, Table
from pyiceberg.table.update import update_table_metadata


class FolderCatalog(InMemoryCatalog):
    def __init__(self, name, **properties):
        super().__init__(name, **properties)
        self._io = self._load_file_io()

    def _folder(self, identifier):
        return "/".join((self.properties["warehouse"], *self.identifier_to_tuple(identifier)))

    def _file(self, identifier, version):
        return f"{self._folder(identifier)}/metadata/v{version}.metadata.json"

    def _head(self, identifier):
        version = 1
        while self._io.new_input(self._file(identifier, version + 1)).exists():
            version += 1
        return version

    def create_table(self, identifier, schema, properties):
        folder = self._folder(identifier)
        staged = self._create_staged_table(("any", "any"), schema, folder, properties=properties)
        self._write_metadata(staged.metadata, self._io, self._file(identifier, 1))
        return self.load_table(identifier)

    def load_table(self, identifier):
        location = self._file(identifier, self._head(identifier))
        metadata = FromInputFile.table_metadata(self._io.new_input(location))
        return Table(self.identifier_to_tuple(identifier), metadata, location, self._io, self)

    def commit_table(self, table, requirements, updates):
        base = self.load_table(table.name())
        for requirement in requirements:
            requirement.validate(base.metadata)
        metadata = update_table_metadata(base.metadata, updates, False, base.metadata_location)
        version = self._head(table.name()) + 1
        location = self._file(table.name(), version)
        self._write_metadata(metadata, self._io, location)
        hint = self._io.new_output(f"{self._folder(table.name())}/metadata/version-hint.text")
        if hint.exists():
            with hint.create(overwrite=True) as stream:
                stream.write(b"%d" % version)
        return CommitTableResponse(metadata=metadata, metadata_location=location)
