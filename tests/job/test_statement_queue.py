import random
import sqlite3

import pytest

from focuscrawl.job.db.statement_queue import StatementQueue

STATEMENTS = [
    "INSERT INTO log VALUES (?, ?)",
    "INSERT INTO log (b, a) VALUES (?, ?)",
    "INSERT INTO sums VALUES (?, ?) ON CONFLICT (a) DO UPDATE SET b = sums.b * 2 + excluded.b",
    "INSERT INTO sums VALUES (?, ?) ON CONFLICT (a) DO NOTHING",
    "INSERT INTO log VALUES (?, (SELECT count(*) + ? FROM sums))",
    "DELETE FROM log WHERE a = ? AND b > ?",
    "UPDATE sums SET b = ? WHERE a = ?",
]


def outcome(statements):
    database = sqlite3.connect(":memory:")
    database.executescript("CREATE TABLE log (a, b); CREATE TABLE sums (a PRIMARY KEY, b);")
    database.executescript(";".join(statements))
    return list(database.iterdump())


@pytest.mark.parametrize("seed", range(20))
def test_joined_statements_do_what_the_single_ones_would(seed):
    def bind(sql, *values):
        return sql.replace("?", "{}").format(*values)

    chance, queue, single = random.Random(seed), StatementQueue(bind), []
    for _ in range(100):
        sql, values = chance.choice(STATEMENTS), (chance.randrange(4), chance.randrange(4))
        queue.add(sql, values)
        single.append(bind(sql, *values))
    joined = queue.take()
    assert len(joined) < len(single) and not queue
    assert outcome(joined) == outcome(single)
