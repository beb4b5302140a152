from evenhand.measures.records import records, whole  # noqa: F401
