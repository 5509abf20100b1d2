"""Texts keep their word breaks, the store keeps its retention, and cameras have fields."""

import logging

import sqlalchemy as sa
from alembic import op

from linetrail.history import text_index
from linetrail.history.folding import fold

revision = "0002"
down_revision = "0001"

BATCH = 2000
MANY = 20_000  # sightings: enough to keep somebody waiting
DAYS, GIGABYTES = 14, 5  # the defaults
SLACK = 1.01  # retention runs now and then, so a store is often a little past its limits

sightings = sa.table(
    "sightings", sa.column("id", sa.BigInteger), *map(sa.column, ("text", "folded", "camera"))
)


def upgrade() -> None:
    op.add_column("cursors", sa.Column("followed", sa.Text))
    op.add_column("files", sa.Column("content", sa.Text))
    op.create_index("ix_files_content", "files", ["content"])
    op.create_table(
        "field_values",
        sa.Column("camera", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("time", sa.Double, primary_key=True, index=True),
        sa.Column("value", sa.Text),
        sa.Column("confidence", sa.Double, nullable=False),
    )
    retention = op.create_table(
        "retention",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Double) for name in ("days", "gigabytes", "believed_time")),
        sa.Column("doubted_seconds", sa.Double, nullable=False),
    )
    op.bulk_insert(retention, [{"id": 1, "doubted_seconds": 0, **_retention(op.get_bind())}])
    _fold_again(op.get_bind())


def _retention(connection: sa.Connection) -> dict[str, float | None]:
    """A store that holds more than a default allows was kept by a limit that nobody can now know,
    so it has none until it is given one."""
    summary = "SELECT min(until), max(since), sum(bytes) FROM sightings WHERE camera IS NOT NULL"
    first_end, newest, size = connection.exec_driver_sql(summary).one()
    watched = connection.exec_driver_sql("SELECT max(watched_until) FROM cameras").scalar()
    latest = max(filter(None, (newest, watched)), default=None)
    is_longer = first_end is not None and latest - first_end > SLACK * DAYS * 86400
    is_larger = (size or 0) > SLACK * GIGABYTES * 1e9
    return {
        "days": None if is_longer else DAYS,
        "gigabytes": None if is_larger else GIGABYTES,
        "believed_time": latest,
    }


def _fold_again(connection: sa.Connection) -> None:
    count = connection.exec_driver_sql("SELECT count(*) FROM sightings").scalar_one()
    if count > MANY:
        logging.getLogger("linetrail").warning("upgrading the index of %d sightings, once", count)
    if connection.dialect.name == "sqlite":
        op.execute("INSERT INTO text_index (text_index) VALUES ('delete-all')")
    else:
        op.execute("TRUNCATE text_index")
    select = sa.select(*sightings.c["id", "text", "camera"]).order_by(sightings.c.id).limit(BATCH)
    update = sightings.update().where(sightings.c.id == sa.bindparam("number"))
    last = -1
    while rows := connection.execute(select.where(sightings.c.id > last)).all():
        entries = [(number, fold(text), camera) for number, text, camera in rows]
        connection.execute(update, [{"number": n, "folded": folded} for n, folded, _ in entries])
        text_index.add(connection, entries)
        last = rows[-1].id
