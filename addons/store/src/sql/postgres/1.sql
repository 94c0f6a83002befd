CREATE TABLE toolwright_rows (
  conversation text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  tag text NOT NULL,
  body text NOT NULL,
  PRIMARY KEY (conversation, name)
);
CREATE INDEX toolwright_marks ON toolwright_rows (name, conversation) WHERE substr(name, 1, 5) = 'mark/';

-- One statement does a whole write, so a client that stalls holds no lock.
CREATE FUNCTION toolwright_write(id text, names text[], expected_tags text[], tags text[], bodies text[])
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  change record;
BEGIN
  FOR change IN SELECT * FROM unnest(names, expected_tags, tags, bodies) AS _ (name, expected_tag, tag, body) LOOP
    IF change.expected_tag IS NULL THEN
      INSERT INTO toolwright_rows VALUES (id, change.name, change.tag, change.body) ON CONFLICT DO NOTHING;
    ELSIF change.tag IS NULL THEN
      DELETE FROM toolwright_rows WHERE conversation = id AND name = change.name AND tag = change.expected_tag;
    ELSE
      UPDATE toolwright_rows SET tag = change.tag, body = change.body
      WHERE conversation = id AND name = change.name AND tag = change.expected_tag;
    END IF;
    IF NOT FOUND THEN
      RAISE serialization_failure;
    END IF;
  END LOOP;
  RETURN true;
EXCEPTION WHEN serialization_failure THEN
  RETURN false;
END
$$;
