-- When the body was last accepted.
ALTER TABLE webhook_bodies ADD COLUMN accepted REAL NOT NULL DEFAULT 0;
