-- The GPU holds an index's text as it is stored, and decodes it there.
\ir ../helpers.psql
\ir ../index_scan.psql
SELECT plan(3);

CREATE TABLE words AS SELECT id, replace(replace(word(id), 'C', 'é'), 'G', '§') AS word FROM generate_series(1, 300) id;
CREATE INDEX ON words USING gpugrep (word);

SELECT all_agree('an ASCII query', probe => 'TATTA');
SELECT all_agree('one that is not', probe => '§ATTAéA');
SELECT searched($$SELECT id FROM words WHERE word NOT ILIKE ALL ('{a_t%, %§é}')$$, 'ILIKE');

SELECT * FROM finish();
