-- A sign's id is never used again, because a receiver may act on it.
CREATE TABLE signs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    gloss TEXT NOT NULL,
    ignored INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX signs_by_gloss ON signs (gloss);

CREATE TABLE examples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sign INTEGER NOT NULL REFERENCES signs ON DELETE CASCADE,
    aspect REAL NOT NULL,
    frames BLOB NOT NULL
) STRICT;
CREATE INDEX examples_by_sign ON examples (sign);

-- Can always be made again from the examples.
CREATE TABLE embeddings (
    example INTEGER PRIMARY KEY REFERENCES examples ON DELETE CASCADE,
    matcher TEXT NOT NULL,
    value BLOB NOT NULL
) STRICT;
