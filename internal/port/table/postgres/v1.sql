-- Version 1 of the schema. It is run once for each of trawl's tables.

CREATE TABLE {schema}.{table} (
    -- Keys sort by their bytes, whatever the database's locale.
    pk text COLLATE "C" NOT NULL,
    sk text COLLATE "C" NOT NULL,
    token text NOT NULL,
    -- The body's member "format". It is kept apart because jsonb would move it, and readers look for it first.
    format smallint,
    body jsonb NOT NULL,
    -- The body's own bytes, in the rare case that jsonb can't hold its values.
    exact bytea,
    size integer NOT NULL,
    stripe text COLLATE "C",
    slot text COLLATE "C",
    expires bigint,
    PRIMARY KEY (pk, sk)
-- A few rows are rewritten all the time, so the usual wait for a fifth of the table to die is too long.
) WITH (fillfactor = 90, autovacuum_vacuum_scale_factor = 0.05);

CREATE INDEX {table}_expires ON {schema}.{table} (expires) WHERE expires IS NOT NULL;
CREATE INDEX {table}_due ON {schema}.{table} (stripe, slot, pk, sk) WHERE stripe IS NOT NULL;

-- Every call goes through a function. A function keeps its plans, also behind a pooler, and its settings hold them to
-- the index: a table can grow a thousandfold between two ANALYZEs, and a plan made for the small one would read it all.

CREATE FUNCTION {schema}.{table}_get(pks text[], sks text[]) RETURNS SETOF {schema}.{table}
LANGUAGE plpgsql STABLE {by_index} AS $$
BEGIN
    RETURN QUERY SELECT item.* FROM unnest(pks, sks) AS wanted (pk, sk),
        LATERAL (SELECT * FROM {schema}.{table} t WHERE t.pk = wanted.pk AND t.sk = wanted.sk LIMIT 1) AS item;
END $$;

CREATE FUNCTION {schema}.{table}_range(in_pk text, from_sk text, after_sk text, before_sk text, most bigint) RETURNS SETOF {schema}.{table}
LANGUAGE plpgsql STABLE {by_index} AS $$
BEGIN
    RETURN QUERY SELECT * FROM {schema}.{table}
        WHERE pk = in_pk AND sk >= from_sk AND sk > after_sk AND sk < before_sk ORDER BY sk LIMIT nullif(most, 0);
END $$;

CREATE FUNCTION {schema}.{table}_scan(after_pk text, after_sk text, before_pk text, most bigint, room bigint) RETURNS SETOF {schema}.{table}
LANGUAGE plpgsql STABLE {by_index} AS $$
DECLARE
    item {schema}.{table};
BEGIN
    FOR item IN SELECT * FROM {schema}.{table} WHERE (pk, sk) > (after_pk, after_sk) AND pk < before_pk ORDER BY pk, sk LIMIT most LOOP
        RETURN NEXT item;
        room := room - item.size;
        EXIT WHEN room <= 0;
    END LOOP;
END $$;

CREATE FUNCTION {schema}.{table}_list_due(in_stripe text, last_slot text, most bigint) RETURNS TABLE (pk text, sk text, slot text)
LANGUAGE plpgsql STABLE {by_index} AS $$
BEGIN
    RETURN QUERY SELECT t.pk, t.sk, t.slot FROM {schema}.{table} t
        WHERE t.stripe = in_stripe AND t.slot <= last_slot ORDER BY t.slot, t.pk, t.sk LIMIT nullif(most, 0);
END $$;

-- It returns the places, from 0, of the writes whose conditions did not hold. A write without a token is a delete.
-- The caller sorts the writes by key, and they are made one by one, so two calls never wait for each other's locks.
CREATE FUNCTION {schema}.{table}_write(
    pks text[], sks text[], conditions text[], tokens text[], formats smallint[], bodies text[], exacts bytea[],
    stripes text[], slots text[], expiries bigint[]
) RETURNS integer[]
LANGUAGE plpgsql {by_index} AS $$
DECLARE
    w record;
    refused integer[] := '{}';
BEGIN
    FOR w IN
        SELECT pk, sk, condition, token, nullif(format, 0) AS format, body::jsonb AS body, exact, octet_length(body) AS size,
            nullif(stripe, '') AS stripe, nullif(slot, '') AS slot, nullif(expires, 0) AS expires, place
        FROM unnest(pks, sks, conditions, tokens, formats, bodies, exacts, stripes, slots, expiries)
            WITH ORDINALITY AS given (pk, sk, condition, token, format, body, exact, stripe, slot, expires, place)
    LOOP
        IF w.token = '' THEN
            DELETE FROM {schema}.{table} WHERE pk = w.pk AND sk = w.sk AND token = w.condition;
        ELSIF w.condition = '' THEN
            INSERT INTO {schema}.{table} VALUES (w.pk, w.sk, w.token, w.format, w.body, w.exact, w.size, w.stripe, w.slot, w.expires)
                ON CONFLICT DO NOTHING;
        ELSE
            UPDATE {schema}.{table}
                SET token = w.token, format = w.format, body = w.body, exact = w.exact, size = w.size,
                    stripe = w.stripe, slot = w.slot, expires = w.expires
                WHERE pk = w.pk AND sk = w.sk AND token = w.condition;
        END IF;
        CONTINUE WHEN FOUND;
        -- This may be a retry of a write that was applied.
        IF coalesce((SELECT token FROM {schema}.{table} WHERE pk = w.pk AND sk = w.sk), '') <> w.token THEN
            refused := refused || (w.place - 1)::integer;
        END IF;
    END LOOP;
    RETURN refused;
END $$;
