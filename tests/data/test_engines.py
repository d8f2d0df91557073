import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import evreport as ev
from benchmarks.populations import panel
from evreport.data import customers
from evreport.data.engines import totals
from evreport.data.engines.engine import Engine
from evreport.data.load import check_source, load_rows
from evreport.errors import InputError, OutsideError
from evreport.metrics.bins import probability_table
from evreport.metrics.ranking import auc, auc_error_bound
from evreport.settings import settings_for

pytestmark = pytest.mark.filterwarnings("ignore:::ibis", "ignore:::pyspark")

PASSWORD = "s3cret p@ss"
SERVERS = [pytest.param(name, marks=pytest.mark.engines) for name in ("postgres", "spark")]
ENGINES = ["polars", "duckdb", "ibis", "duckdb url", "sqlite url", *SERVERS]


@pytest.fixture(scope="session")
def postgres(unavailable):
    """A server of our own on loopback; gives its URL."""
    programs = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [shutil.which("initdb")])]
    if not programs:
        unavailable("PostgreSQL is not installed")
    binaries, folder = Path(programs[0]).parent, Path(tempfile.mkdtemp())
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    (folder / "password").write_text(PASSWORD)
    if user:
        shutil.chown(folder, user)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def run(program, *words):
        subprocess.run(
            [binaries / program, "-D", "data", *words], cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL
        )

    run("initdb", "-U", "analyst", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "-E", "UTF8")
    run("pg_ctl", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder} -F", "start")
    yield f"postgresql://analyst@127.0.0.1:{port}/postgres"
    run("pg_ctl", "-m", "immediate", "stop")
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def spark(unavailable):
    if not shutil.which("java"):
        unavailable("Java is not installed")
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    options = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1", "spark.driver.host": "127.0.0.1"}
    session = SparkSession.builder.master("local[1]").config(map=options).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def hold(request, tmp_path, monkeypatch):
    """Put a pandas frame in an engine; gives the source, and the options that find it there."""

    def put(engine, frame):
        import ibis

        table = pa.Table.from_pandas(frame, preserve_index=False)
        if engine == "polars":
            return pl.from_arrow(table).lazy(), {}
        if engine == "duckdb":
            return duckdb.connect().from_arrow(table), {}
        if engine == "ibis":
            return ibis.duckdb.connect().create_table("scored", table), {}
        if engine == "spark":
            frame.to_parquet(tmp_path / "rows.parquet", coerce_timestamps="us")
            return request.getfixturevalue("spark").read.parquet(str(tmp_path / "rows.parquet")), {}
        if engine == "duckdb url":
            with duckdb.connect(tmp_path / "bank.duckdb") as connection:
                connection.from_arrow(table).create("scored")
            return f"duckdb:///{tmp_path}/bank.duckdb", {"table": "scored"}
        if engine == "sqlite url":
            with closing(sqlite3.connect(tmp_path / "bank.db")) as connection:
                frame.to_sql("scored", connection, index=False)
            return f"sqlite:///{tmp_path}/bank.db", {"table": "scored"}
        url = request.getfixturevalue("postgres")
        monkeypatch.setenv("EVREPORT_DATABASE_PASSWORD", PASSWORD)
        connection = ibis.connect(url, password=PASSWORD)
        connection.create_table("scored", schema=ibis.Schema.from_pyarrow(table.schema), overwrite=True)
        with connection.con.cursor().copy("COPY scored FROM STDIN") as copy:
            for row in table.to_pylist():
                copy.write_row(list(row.values()))
        connection.disconnect()
        return url, {"table": "scored"}

    return put


@pytest.fixture
def totals_only(monkeypatch):
    monkeypatch.setattr(Engine, "batches", lambda *_: pytest.fail("rows were fetched"))


@pytest.mark.usefixtures("totals_only")
@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_gives_the_same_json_as_memory(engine, hold, make_table, everything, review_json):
    table = make_table(1500, gaps=True)
    table.loc[3::50, "outcome"] = " YES"
    table.loc[9::70, "outcome"] = "pending"
    options = everything | {"positive": "yes", "negative": "no", "since": "2026-01-10", "until": "2026-03-20"}
    source, where = hold(engine, table)
    expected = review_json(table, **options)
    # Sums of weights and amounts may be added up in another order.
    near = {path: pytest.approx(each, rel=1e-9) if type(each) is float else each for path, each in expected.items()}
    assert review_json(source, **options, **where) == near


@pytest.mark.usefixtures("totals_only")
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "options",
    [{"id": "who"}, {"outcome_days": 20, "as_of": "2026-03-25"}, {"threshold": 0.3, "outcomes_known": "flagged"}],
    ids=["customers", "late outcomes", "flagged only"],
)
def test_an_engine_allows_for_data_as_it_arrives(engine, options, hold, make_table, everything, review_json):
    table = make_table(1500, gaps=True).sort_values("outcome")
    table["who"] = [f"C{row // 3}" if row % 50 else None for row in range(1500)]
    source, where = hold(engine, table)
    expected = review_json(table, **everything, **options)
    near = {path: pytest.approx(each, rel=1e-9) if type(each) is float else each for path, each in expected.items()}
    assert review_json(source, **everything, **options, **where) == near


@pytest.mark.usefixtures("totals_only")
@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_gives_a_sample_of_many_customers(engine, hold, monkeypatch):
    table = panel(np.random.default_rng(0), 6000, months=4)
    whole = ev.review(table, score="p", truth="y").champion.metrics["auc"]
    monkeypatch.setattr(customers, "MOST_ROWS", 8000)
    source, where = hold(engine, table)
    sampled = ev.review(source, score="p", truth="y", **where).champion.metrics["auc"]
    assert sampled.standard_error == pytest.approx(whole.standard_error, rel=0.05)


@pytest.mark.usefixtures("totals_only")
@pytest.mark.parametrize("engine", ENGINES)
def test_odd_names_and_values_are_never_sql(engine, hold, make_table, load, facts):
    names = {"score": 'p.hat"; DROP TABLE scored; --', "outcome": "it's", "region": "select"}
    table = make_table(200).replace({"yes": "O'Brien\\'); --"}).rename(columns=names)
    options = {"score": names["score"], "truth": "it's", "by": "select", "negative": "no"}
    source, where = hold(engine, table)
    assert facts(load(source, **options, **where)) == facts(load(table, **options))


@pytest.mark.usefixtures("totals_only")
@pytest.mark.parametrize("engine", [each for each in ENGINES if each != "sqlite url"])
def test_instants_fall_in_the_periods_of_the_time_zone(engine, hold, load):
    moments = pd.to_datetime(["2026-01-31T22:59Z", "2026-01-31T23:00Z", "2026-03-31T21:59Z", "2026-03-31T22:00Z"])
    table = pd.DataFrame({"score": np.float32([0.7, 0.2, 0.7, 0.4]), "outcome": [True, False] * 2, "at": moments})
    source, where = hold(engine, table)
    evidence = load(source, date="at", schedule={"timezone": "Europe/Berlin"}, **where)
    assert [group.value for group in evidence.periods] == ["2026-01", "2026-02", "2026-03", "2026-04"]
    assert (str(evidence.first_day), str(evidence.last_day)) == ("2026-01-31", "2026-04-01")
    assert evidence.tallies[0].tp[evidence.tallies[0].index_at(0.7)] == 2


@pytest.mark.usefixtures("totals_only")
@pytest.mark.parametrize("engine", ENGINES)
def test_past_the_budget_counts_stay_exact(engine, hold, make_table, load):
    table = make_table(6000, digits=9)
    table.loc[:199, "score"] = np.repeat([0, 0.15, 0.3, 0.37, 0.45, 0.9, 1, 0.6], 25)
    options = {"score": ["score", "rival"], "threshold": 0.37, "resolution": 0.15, "by": "region"}
    source, where = hold(engine, table)
    grouped, exact = load(source, exact_scores=1000, **options, **where), load(table, **options)
    pairs = zip((grouped, *grouped.segments), (exact, *exact.segments), strict=True)
    for coarse, fine in ((one.tallies[0], other.tallies[0]) for one, other in pairs):
        assert len(coarse) <= 1001 < len(fine)
        assert (coarse.highest, coarse.lowest, coarse.rows) == (fine.highest, fine.lowest, fine.rows)
        assert coarse.tp[coarse.index_at(0.37)] == fine.tp[fine.index_at(0.37)]
        for column in ("TP", "FP"):
            assert list(probability_table(coarse, 0.15)[column]) == list(probability_table(fine, 0.15)[column])
    error = abs(auc(grouped.tallies[0]) - roc_auc_score(table.outcome == "yes", table.score))
    assert 0 < error <= auc_error_bound(grouped.tallies[0]) < 0.01
    assert np.isnan(grouped.accumulators[0].pairings[0].deviations).all()
    assert (
        grouped.accumulators[0].pairings[0].overlap["weight"].tolist()
        == exact.accumulators[0].pairings[0].overlap["weight"].tolist()
    )


@pytest.mark.parametrize("engine", ["duckdb", "sqlite url"])
@pytest.mark.parametrize(
    "options", [{"percent": True, "threshold": 12.3}, {"lower_is_positive": True, "threshold": 30}]
)
def test_other_scales(engine, options, hold, make_table, load, facts):
    table = make_table(300).assign(score=lambda rows: (rows.score * 100).round(1))
    source, where = hold(engine, table)
    assert facts(load(source, **options, **where)) == facts(load(table, **options))
    grouped, exact = load(source, exact_scores=100, **options, **where), load(table, **options)
    threshold = exact.models[0].scale.sign * exact.models[0].threshold
    assert len({tally.fp[tally.index_at(threshold)] for tally in (*grouped.tallies, *exact.tallies)}) == 1


@pytest.mark.usefixtures("totals_only")
@pytest.mark.parametrize("engine", ENGINES)
def test_numbers_as_labels_and_segments(engine, hold, make_table, load, facts):
    table = make_table(300, gaps=True).assign(outcome=lambda rows: rows.outcome.map({"yes": 1.0, "no": 0.0}))
    options = {"by": "weight", "date": "day", "every": "week", "weight": "id", "weight_kind": "counts"}
    source, where = hold(engine, table)
    assert facts(load(source, **options, **where)) == facts(load(table, **options))


@pytest.mark.parametrize("engine", ["polars", "sqlite url"])
def test_numbers_and_dates_held_as_text_are_fetched_and_read(engine, hold, make_table, load, facts):
    table = make_table(100)
    for as_text in (table.assign(score=table.score.astype(str)), table.assign(day=table.day.dt.strftime("%d.%m.%Y"))):
        source, where = hold(engine, as_text)
        assert facts(load(source, date="day", **where)) == facts(load(table, date="day"))
        if where:
            Path(source.removeprefix("sqlite:///")).unlink()


@pytest.mark.parametrize("engine", ["polars", "sqlite url"])
def test_a_date_with_words_after_it_is_refused_as_from_a_frame(engine, hold, make_table, load):
    table = make_table(20).assign(day=["2026-01-15 10:30:00"] * 19 + ["2026-01-15 or later"])
    source, where = hold(engine, table)
    for each, options in ((table, {}), (source, where)):
        with pytest.raises(InputError, match="'2026-01-15 or later', which is not a date"):
            load(each, date="day", **options)


def test_a_date_format_does_not_reach_a_baseline_in_a_database(hold, make_table):
    table = make_table(300)
    url, where = hold("sqlite url", table)
    options = {"date": "day", "date_format": "%d.%m.%Y", "baseline": url, "baseline_table": where["table"]}
    review = ev.review(table.assign(day="13.02.2026"), score="score", truth="outcome", **options)
    assert review.baseline.name.startswith(where["table"])


@pytest.mark.parametrize("engine", ["polars", "duckdb"])
def test_nan_is_missing_and_bad_values_are_refused(engine, load):
    def held(**columns):
        table = pa.table({"score": [0.9, 0.1, float("nan")], "outcome": [1.0, 0.0, 1.0]} | columns)
        return pl.from_arrow(table).lazy() if engine == "polars" else duckdb.connect().from_arrow(table)

    assert load(held()).row_counts.left_out["missing score"].rows == 1
    assert (
        load(held(score=[0.9, 0.1, 0.5], outcome=[1, 0, float("nan")])).row_counts.left_out["missing outcome"].rows == 1
    )
    with pytest.raises(InputError, match="holds inf"):
        load(held(score=[0.9, 0.1, float("inf")]))
    with pytest.raises(InputError, match="holds -1, but a weight"):
        load(held(w=[1, -1, 1]), weight="w")
    with pytest.raises(InputError, match="more than two outcomes"):
        load(held(outcome=[1, 0, 2]))
    with pytest.raises(InputError, match="no row left"):
        load(held(score=pa.nulls(3, pa.float64())))


def test_sqlite_text_among_numbers_is_never_zero(tmp_path, load):
    with closing(sqlite3.connect(tmp_path / "bank.sqlite")) as connection, connection:
        connection.execute("CREATE TABLE scored (score REAL, outcome INTEGER, other REAL)")
        rows = [(0.9, 1, 0.9), (0.1, 0, "high"), ("NA", 1, 0.5), ("", 0, 0.5), (0.4, 0.5, 0.5)]
        connection.executemany("INSERT INTO scored VALUES (?, ?, ?)", rows)
    left_out = load(tmp_path / "bank.sqlite", positive=1, negative=0).row_counts.left_out
    assert {reason: each.rows for reason, each in left_out.items()} == {"missing score": 2, "other outcome": 1}
    with pytest.raises(InputError, match="'other' holds text"):
        load(tmp_path / "bank.sqlite", score="other", positive=1, negative=0)


@pytest.mark.parametrize("engine", ["duckdb url", "sqlite url", SERVERS[0]])
def test_queries_and_wrong_names(engine, hold, make_table, load, facts):
    table = make_table(100)
    url, _ = hold(engine, table)
    assert facts(load(url, query="SELECT * FROM scored WHERE id > 50;")) == facts(load(table[table.id > 50]))
    assert check_source(settings_for(url, {"score": "score", "truth": "outcome"})).startswith("scored in ")
    with pytest.raises(InputError, match=r"no table 'scord'\. Did you mean 'scored'"):
        load(url, table="scord")
    with pytest.raises(InputError, match="Check the query"):
        load(url, query="SELECT nothing FROM nowhere")
    with pytest.raises(InputError, match="Check the query"):
        load(url, query="DELETE FROM scored")
    assert load(url, table="scored").row_counts.read == 100
    with pytest.raises(InputError, match="stay in their engine"):
        load_rows(settings_for(url, {"score": "score", "truth": "outcome"}))


def test_a_missing_database_file_is_not_created(tmp_path, load):
    with pytest.raises(InputError, match="does not exist"):
        load(f"sqlite:///{tmp_path}/none.db")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("url", ["postgresql://me:hunter2@127.0.0.1/db", "postgresql://127.0.0.1/db?password=hunter2"])
def test_a_password_in_a_url_is_refused_unseen(url):
    with pytest.raises(InputError, match="EVREPORT_DATABASE_PASSWORD") as refusal:
        settings_for(url, {})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.engines
def test_passwords_reach_no_output(hold, make_table, cli, tmp_path, monkeypatch):
    url, _ = hold("postgres", make_table(100))
    words = ["report", url, "--table", "public.scored", "--score", "score", "--truth", "outcome", "-o"]
    code, out, err = cli(*words, tmp_path / "r.json", "-o", tmp_path / "r.html")
    assert code == 0
    assert "s3cret" not in out + err + (tmp_path / "r.json").read_text() + (tmp_path / "r.html").read_text()
    monkeypatch.setenv("EVREPORT_DATABASE_PASSWORD", "wr0ng")
    code, out, err = cli(*words, tmp_path / "none.json")
    assert (code, err.count("\n")) == (3, 1)
    assert "authentication failed" in err
    assert "wr0ng" not in out + err


@pytest.mark.engines
def test_a_lost_connection_gives_one_message_and_no_review(hold, make_table, cli, tmp_path, monkeypatch):
    import psycopg

    url, _ = hold("postgres", make_table(100))
    screen_rows = totals.screen_rows

    def then_cut_off(*arguments):
        screening = screen_rows(*arguments)
        with psycopg.connect(url, password=PASSWORD) as admin:
            admin.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE pid <> pg_backend_pid() AND backend_type = 'client backend'"
            )
        return screening

    monkeypatch.setattr(totals, "screen_rows", then_cut_off)
    code, _, err = cli("report", url, "--score", "score", "--truth", "outcome", "-o", tmp_path / "r.json")
    assert (code, err.count("\n")) == (3, 1)
    assert not (tmp_path / "r.json").exists()


def test_a_table_that_changes_between_queries_is_refused(make_table, load, monkeypatch):
    connection = duckdb.connect()
    connection.from_df(make_table(100)).create("scored")
    screen_rows = totals.screen_rows

    def then_change(*arguments):
        screening = screen_rows(*arguments)
        connection.execute("DELETE FROM scored WHERE id = 1")
        return screening

    monkeypatch.setattr(totals, "screen_rows", then_change)
    with pytest.raises(OutsideError, match="changed while it was being read"):
        load(connection.table("scored"))
