-- When the body was accepted.
ALTER TABLE webhook_bodies ADD COLUMN accepted REAL NOT NULL DEFAULT 0;
