CREATE TABLE toolwright_rows (
  conversation TEXT NOT NULL,
  name TEXT NOT NULL,
  tag TEXT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (conversation, name)
) STRICT;
CREATE INDEX toolwright_marks ON toolwright_rows (name, conversation) WHERE substr(name, 1, 5) = 'mark/';
