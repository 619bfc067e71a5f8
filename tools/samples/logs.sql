-- Made-up text for the demo and the benchmark. Each line depends only on its number.

CREATE FUNCTION pg_temp.draw(n bigint, salt integer, below integer) RETURNS integer
LANGUAGE sql IMMUTABLE RETURN (hashint8extended(n, salt) & 2147483647) % below;

CREATE FUNCTION pg_temp.pick(n bigint, salt integer, VARIADIC choices text[]) RETURNS text
LANGUAGE sql IMMUTABLE RETURN choices[1 + pg_temp.draw(n, salt, cardinality(choices))];

CREATE FUNCTION pg_temp.log_line(n bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    kind integer := pg_temp.draw(n, 0, 1000);
    stamp text := to_char(timestamp '2025-03-01' + n * interval '137 ms', 'YYYY-MM-DD HH24:MI:SS.MS');
    address text := format('10.%s.%s.%s', pg_temp.draw(n, 1, 4), pg_temp.draw(n, 2, 256),
                           pg_temp.draw(n, 3, 256));
    account text := pg_temp.pick(n, 4, 'root', 'admin', 'deploy', 'backup', 'www', 'guest');
    port integer := 1024 + pg_temp.draw(n, 5, 60000);
    amount integer := pg_temp.draw(n, 6, 9000);
    digest text := md5(n::text);
BEGIN
    RETURN stamp || ' ' || CASE
        WHEN kind < 400 THEN format(
            'INFO web: %s "GET /api/v2/%s/%s HTTP/1.1" %s %s "curl/8.5.0" upstream=pool-%s', address,
            pg_temp.pick(n, 7, 'orders', 'items', 'carts', 'invoices'), port,
            pg_temp.pick(n, 8, '200', '200', '200', '304', '404', '503'), amount, amount % 8)
        WHEN kind < 600 THEN format(
            'INFO storage: wrote block blk_%s of size %s to replica %s:%s', left(digest, 12),
            amount * 512, address, port)
        WHEN kind < 750 THEN format(
            'DEBUG scheduler: job %s finished on worker-%s in %s ms', digest::uuid, port % 64, amount)
        WHEN kind < 850 THEN format(
            'INFO sshd[%s]: Accepted publickey for %s from %s port %s ssh2: SHA256:%s', amount, account,
            address, port, rtrim(encode(sha256(digest::bytea), 'base64'), '='))
        WHEN kind < 900 THEN format(
            'INFO mail: queued as %s to=<%s@example.org> size=%s status=sent', upper(left(digest, 10)),
            account, amount)
        WHEN kind < 940 THEN format(
            'WARN sshd[%s]: Failed password for %s from %s port %s ssh2', amount, account, address, port)
        WHEN kind < 975 THEN format(
            'WARN proxy: connection to %s:%s %s after %s attempts', address, port,
            pg_temp.pick(n, 9, 'timed out', 'was refused', 'was reset by peer'), amount % 5 + 2)
        WHEN kind < 998 THEN format(
            'ERROR billing: unhandled %s in Ledger.post(Ledger.java:%s)',
            pg_temp.pick(n, 10, 'NullPointerException', 'IOException', 'OutOfMemoryError'), amount)
        ELSE format('FATAL kernel: Out of memory: Killed process %s (java)', port)
    END;
END $$;

-- Russian, Greek and Chinese messages, in which nine bytes of ten are not ASCII.
CREATE FUNCTION pg_temp.non_ascii_line(n bigint) RETURNS text LANGUAGE sql STABLE RETURN
    concat_ws(' ',
        pg_temp.pick(n, 1, 'Сервер', 'Планировщик', 'Διακομιστής', '数据库', '存储节点'),
        pg_temp.pick(n, 2, 'принял запрос пользователя', 'записал блок на диск',
            'ОШИБКА чтения журнала', 'соединение с узлом разорвано', 'ολοκλήρωσε την εργασία',
            'σφάλμα σύνδεσης', '已完成数据同步任务', '连接超时请稍后重试', '正在写入备份文件'),
        pg_temp.draw(n, 3, 100000),
        pg_temp.pick(n, 4, 'очередь обработана полностью', 'ожидание ответа от реплики',
            'η ουρά είναι άδεια', '队列中没有等待的请求', '副本状态正常', 'прошло 250 мс'));
