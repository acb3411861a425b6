"""The index's tables. A released version's script is never changed: add a migration."""

MIGRATIONS = [
    """
    create table clock (tick integer not null);
    insert into clock values (0);

    -- `changed` is the clock's tick when its requests last changed, and `checksum` their tokens.
    create table threads (
        id integer primary key, host text not null, name text not null,
        parent text not null default '', folder text not null default '',
        title text not null default '', agent text not null default '',
        model text not null default '',
        changed integer not null default 0, checksum integer not null default 0,
        unique (host, name)
    );
    create index threads_by_change on threads (changed);

    -- A bookmark is only a cache: without it the file is read again, and nothing counts twice.
    create table files (
        host text not null, path blob not null, parser integer not null, bookmark blob not null,
        primary key (host, path)
    ) without rowid;

    create table models (id integer primary key, name text not null, speed text not null,
        unique (name, speed));

    create table requests (
        thread integer not null, message integer not null, request integer not null,
        claim integer not null, at integer not null, model integer not null,
        input integer not null, output integer not null, cache_read integer not null,
        cache_write integer not null, cache_write_1h integer not null,
        web_searches integer not null, reported_cost real
    );
    create unique index requests_by_digest on requests (message, request);
    create index requests_by_thread on requests (thread);

    -- A replay (claim 0) yields to any other record of its message, whichever is read first.
    create trigger skip_replay before insert on requests
    when new.claim = 0
        and exists (select 1 from requests where message = new.message and request != new.request)
    begin select raise(ignore); end;

    create trigger drop_replays after insert on requests when new.claim > 0
    begin delete from requests where message = new.message and claim = 0; end;

    create trigger note_deletion after delete on requests
    begin update threads set changed = (select tick from clock) where id = old.thread; end;

    create trigger note_update after update on requests
    begin update threads set changed = (select tick from clock) where id = old.thread; end;

    create table turns (
        thread integer not null, began_ms integer not null, active_ms integer not null,
        state text not null,
        primary key (thread, began_ms)
    ) without rowid;

    create table folders (folder blob primary key, project blob not null) without rowid;
    """,
]
VERSION = len(MIGRATIONS)

PARSER_VERSION = 1
"""Raise it when a parser learns something new. Every file that still exists is then read again."""
