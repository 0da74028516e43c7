"""The Avro schemas of manifests and manifest lists, from the Iceberg specification."""


def _required(field_id, name, kind):
    return {"name": name, "type": kind, "field-id": field_id}


def _optional(field_id, name, kind):
    return {"name": name, "type": ["null", kind], "default": None, "field-id": field_id}


def _record(name, fields):
    return {"type": "record", "name": name, "fields": fields}


def _list(element_id, kind):
    return {"type": "array", "items": kind, "element-id": element_id}


def _map(key_id, kind):
    pair = [_required(key_id, "key", "int"), _required(key_id + 1, "value", kind)]
    items = _record(f"k{key_id}_v{key_id + 1}", pair)
    return {"type": "array", "logicalType": "map", "items": items}


def _only(condition, *fields):
    return fields if condition else ()


def manifest_schema(version, spec_fields):
    """Every partition field is a long."""
    partition = [_optional(field["field-id"], field["name"], "long") for field in spec_fields]
    data_file = [
        *_only(version > 1, _required(134, "content", "int")),
        _required(100, "file_path", "string"),
        _required(101, "file_format", "string"),
        _required(102, "partition", _record("r102", partition)),
        _required(103, "record_count", "long"),
        _required(104, "file_size_in_bytes", "long"),
        *_only(version == 1, _required(105, "block_size_in_bytes", "long")),
        _optional(108, "column_sizes", _map(117, "long")),
        _optional(109, "value_counts", _map(119, "long")),
        _optional(110, "null_value_counts", _map(121, "long")),
        _optional(137, "nan_value_counts", _map(138, "long")),
        _optional(125, "lower_bounds", _map(126, "bytes")),
        _optional(128, "upper_bounds", _map(129, "bytes")),
        _optional(131, "key_metadata", "bytes"),
        _optional(132, "split_offsets", _list(133, "long")),
        *_only(version > 1, _optional(135, "equality_ids", _list(136, "int"))),
        _optional(140, "sort_order_id", "int"),
        *_only(version > 2, _optional(142, "first_row_id", "long")),
        *_only(version > 1, _optional(143, "referenced_data_file", "string")),
        *_only(version > 2, _optional(144, "content_offset", "long")),
        *_only(version > 2, _optional(145, "content_size_in_bytes", "long")),
    ]
    entry = [
        _required(0, "status", "int"),
        (_required if version == 1 else _optional)(1, "snapshot_id", "long"),
        *_only(version > 1, _optional(3, "sequence_number", "long")),
        *_only(version > 1, _optional(4, "file_sequence_number", "long")),
        _required(2, "data_file", _record("r2", data_file)),
    ]
    return _record("manifest_entry", entry)


def list_schema(version):
    count = _optional if version == 1 else _required
    summary = [
        _required(509, "contains_null", "boolean"),
        _optional(518, "contains_nan", "boolean"),
        _optional(510, "lower_bound", "bytes"),
        _optional(511, "upper_bound", "bytes"),
    ]
    fields = [
        _required(500, "manifest_path", "string"),
        _required(501, "manifest_length", "long"),
        _required(502, "partition_spec_id", "int"),
        *_only(version > 1, _required(517, "content", "int")),
        *_only(version > 1, _required(515, "sequence_number", "long")),
        *_only(version > 1, _required(516, "min_sequence_number", "long")),
        _required(503, "added_snapshot_id", "long"),
        count(504, "added_files_count", "int"),
        count(505, "existing_files_count", "int"),
        count(506, "deleted_files_count", "int"),
        count(512, "added_rows_count", "long"),
        count(513, "existing_rows_count", "long"),
        count(514, "deleted_rows_count", "long"),
        _optional(507, "partitions", _list(508, _record("r508", summary))),
        _optional(519, "key_metadata", "bytes"),
        *_only(version > 2, _optional(520, "first_row_id", "long")),
    ]
    return _record("manifest_file", fields)
