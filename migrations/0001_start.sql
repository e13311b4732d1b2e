-- Times are seconds since 1970, in UTC. A column marked JSON holds a type from supervisor/model.
-- Each "at most one" is a unique index. Status is never stored: it is computed from these facts.

CREATE TABLE preferences (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    value TEXT NOT NULL -- JSON
) STRICT;
INSERT INTO preferences VALUES (1, '{}');

CREATE TABLE projects (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL,
    path     TEXT NOT NULL,
    url      TEXT NOT NULL,
    github   TEXT NOT NULL,
    branch   TEXT NOT NULL,
    built_in INTEGER NOT NULL,
    prototype TEXT, -- JSON
    found    TEXT, -- JSON
    grants   TEXT NOT NULL, -- JSON
    trusted  INTEGER NOT NULL,
    baseline TEXT, -- JSON
    problem  TEXT NOT NULL,
    removed  INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX one_project_per_name ON projects (name COLLATE NOCASE) WHERE NOT removed;

CREATE TABLE teams (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id       INTEGER NOT NULL REFERENCES projects,
    name             TEXT NOT NULL,
    coders           INTEGER NOT NULL CHECK (coders BETWEEN 1 AND 4),
    approve_plans    INTEGER NOT NULL,
    own_issues_since REAL,
    roles            TEXT NOT NULL, -- JSON
    removed          INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX one_team_per_name ON teams (project_id, name) WHERE NOT removed;

CREATE TABLE tasks (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id  INTEGER NOT NULL REFERENCES projects,
    goal        TEXT NOT NULL,
    flow        TEXT NOT NULL,
    step        TEXT NOT NULL,
    source      TEXT NOT NULL,
    fingerprint TEXT,
    priority    INTEGER NOT NULL,
    parent_id   INTEGER REFERENCES tasks,
    team_id     INTEGER REFERENCES teams,
    signal      TEXT, -- JSON
    issue       TEXT, -- JSON
    pull        TEXT, -- JSON
    lanes       TEXT NOT NULL, -- JSON
    standing    TEXT NOT NULL, -- JSON
    work        TEXT NOT NULL, -- JSON
    loops       TEXT NOT NULL, -- JSON
    losses      INTEGER NOT NULL,
    steered     INTEGER NOT NULL,
    news        INTEGER NOT NULL,
    cause       TEXT NOT NULL,
    held        INTEGER NOT NULL,
    cleaned     INTEGER NOT NULL,
    escalated_at REAL,
    created_at  REAL NOT NULL,
    ended_at    REAL
) STRICT;
CREATE UNIQUE INDEX one_task_per_signal ON tasks (project_id, fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX tasks_by_end ON tasks (ended_at);
CREATE INDEX tasks_by_source ON tasks (source, created_at);
CREATE INDEX tasks_with_news ON tasks (id) WHERE news;
CREATE INDEX escalated_tasks ON tasks (escalated_at) WHERE escalated_at IS NOT NULL;
CREATE INDEX tasks_with_open_pulls ON tasks (project_id) WHERE json_extract(pull, '$.closed') = 0;
CREATE INDEX tasks_with_labels ON tasks (project_id)
    WHERE issue IS NOT NULL AND (ended_at IS NULL OR json_extract(issue, '$.label') IS NOT '');

CREATE TABLE feedback (
    task_id    INTEGER PRIMARY KEY REFERENCES tasks,
    project_id INTEGER NOT NULL REFERENCES projects,
    kind       TEXT NOT NULL, -- of the task's signal, or else its source
    score      INTEGER NOT NULL,
    note       TEXT NOT NULL,
    at         REAL NOT NULL
) STRICT;
CREATE INDEX feedback_by_project ON feedback (project_id, at);

-- The commit at which a scan last found nothing new, so that other projects get their turn.
CREATE TABLE exhausted (
    project_id INTEGER PRIMARY KEY REFERENCES projects,
    revision   TEXT NOT NULL,
    at         REAL NOT NULL
) STRICT;

CREATE TABLE proposals (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id     INTEGER NOT NULL REFERENCES tasks,
    subject     TEXT NOT NULL, -- JSON
    created_at  REAL NOT NULL,
    shown       INTEGER NOT NULL,
    answer      TEXT,
    note        TEXT NOT NULL,
    answered_at REAL,
    CHECK ((answer IS NULL) = (answered_at IS NULL))
) STRICT;
CREATE UNIQUE INDEX one_open_proposal_per_task ON proposals (task_id) WHERE answer IS NULL;
CREATE INDEX proposals_by_task ON proposals (task_id);
CREATE INDEX proposals_by_time ON proposals (created_at);

CREATE TABLE notes (
    id      INTEGER PRIMARY KEY,
    task_id INTEGER NOT NULL REFERENCES tasks,
    at      REAL NOT NULL,
    author  TEXT NOT NULL,
    text    TEXT NOT NULL
) STRICT;
CREATE INDEX notes_by_task ON notes (task_id);

CREATE TABLE standing_tasks (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    goal       TEXT NOT NULL,
    days       TEXT NOT NULL, -- JSON
    every      INTEGER NOT NULL,
    queued_at  REAL,
    task_id    INTEGER REFERENCES tasks
) STRICT;

CREATE TABLE shifts (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    occasion      TEXT NOT NULL,
    slot          TEXT UNIQUE,
    starts_at     REAL NOT NULL,
    ends_at       REAL NOT NULL,
    brief_at      REAL,
    seeks_work    INTEGER NOT NULL,
    stopped       INTEGER NOT NULL,
    missed        INTEGER NOT NULL,
    week_at_start TEXT NOT NULL, -- JSON
    search        TEXT, -- JSON
    brief         TEXT, -- JSON
    closed_at     REAL,
    read          INTEGER NOT NULL,
    CHECK ((brief IS NULL) = (closed_at IS NULL))
) STRICT;
CREATE INDEX shifts_by_close ON shifts (closed_at);
CREATE INDEX unread_briefs ON shifts (closed_at) WHERE NOT read;

CREATE TABLE rounds (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id    INTEGER NOT NULL REFERENCES tasks,
    step       TEXT NOT NULL,
    lane       TEXT NOT NULL,
    worker     TEXT NOT NULL,
    landing    INTEGER NOT NULL,
    shift_id   INTEGER REFERENCES shifts,
    started_at REAL NOT NULL,
    deadline   REAL,
    allowance  REAL,
    dollars    REAL NOT NULL,
    stopping   INTEGER NOT NULL,
    ended_at   REAL,
    outcome    TEXT NOT NULL,
    verdict    TEXT
) STRICT;
CREATE UNIQUE INDEX one_open_round_per_task ON rounds (task_id) WHERE ended_at IS NULL;
CREATE INDEX rounds_by_task ON rounds (task_id);
CREATE INDEX rounds_by_start ON rounds (started_at);

CREATE TABLE calls (
    id       INTEGER PRIMARY KEY,
    round_id INTEGER NOT NULL REFERENCES rounds,
    at       REAL NOT NULL,
    tool     TEXT NOT NULL,
    subject  TEXT NOT NULL,
    refusal  TEXT NOT NULL
) STRICT;
CREATE INDEX calls_by_round ON calls (round_id);
CREATE INDEX blocked_calls ON calls (at) WHERE refusal != '';

CREATE TABLE lanes (
    id        INTEGER PRIMARY KEY,
    name      TEXT NOT NULL UNIQUE,
    five_hour TEXT NOT NULL, -- JSON
    week      TEXT NOT NULL, -- JSON
    trouble   TEXT -- JSON
) STRICT;

CREATE TABLE shared_notes (
    id      INTEGER PRIMARY KEY,
    at      REAL NOT NULL,
    author  TEXT NOT NULL,
    task_id INTEGER REFERENCES tasks,
    kind    TEXT NOT NULL,
    text    TEXT NOT NULL
) STRICT;
CREATE INDEX shared_notes_by_time ON shared_notes (at);

-- One row for each stretch of time in which something that patrol watches was wrong.
CREATE TABLE faults (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL,
    detail   TEXT NOT NULL,
    since    REAL NOT NULL,
    remedied INTEGER NOT NULL,
    reported INTEGER NOT NULL,
    ended_at REAL
) STRICT;
CREATE UNIQUE INDEX one_open_fault_per_name ON faults (name) WHERE ended_at IS NULL;

CREATE TABLE remedies (
    name TEXT NOT NULL,
    at   REAL NOT NULL
) STRICT;

CREATE TABLE samples (
    id      INTEGER PRIMARY KEY,
    at      REAL NOT NULL,
    disk    REAL NOT NULL,
    memory  REAL NOT NULL,
    load    REAL NOT NULL,
    watched INTEGER NOT NULL
) STRICT;

CREATE TABLE polls (
    source TEXT NOT NULL,
    key    TEXT NOT NULL,
    at     REAL NOT NULL,
    PRIMARY KEY (source, key)
) STRICT;

CREATE TABLE errands (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    kind   TEXT NOT NULL,
    data   TEXT NOT NULL, -- JSON
    urgent INTEGER NOT NULL
) STRICT;

CREATE TABLE outbox (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    kind   TEXT NOT NULL,
    data   TEXT NOT NULL, -- JSON
    urgent INTEGER NOT NULL
) STRICT;

-- Telegram's update ids can start again lower, so we keep a set of recent ones and no high-water mark.
CREATE TABLE updates (
    key TEXT PRIMARY KEY,
    at  REAL NOT NULL
) STRICT;
CREATE INDEX updates_by_time ON updates (at);

-- The chat messages that are about a task. The editable one with the highest id is its card.
CREATE TABLE cards (
    id         INTEGER PRIMARY KEY,
    message_id INTEGER NOT NULL UNIQUE,
    task_id    INTEGER NOT NULL REFERENCES tasks,
    editable   INTEGER NOT NULL
) STRICT;
CREATE INDEX cards_by_task ON cards (task_id);

-- A task's text, kept while the owner chooses its project.
CREATE TABLE drafts (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL
) STRICT;
