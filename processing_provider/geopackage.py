"""Putting a table in a GeoPackage that exists, and that may hold other layers or be open in QGIS."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from qgis.core import QgsAbstractDatabaseProviderConnection, QgsProviderConnectionException, QgsProviderRegistry

from ..core.errors import PlotScoreError

_RESULT = "A result of PlotScore"
MARK = f"DESCRIPTION={_RESULT}"  # the layer option that tells our tables from the user's


def exists(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def tables(path: Path) -> dict[str, bool]:
    """Each table's name in lower case, and whether a result may take its place unasked."""
    with _connection(path) as package:
        found = package.tables()
    is_alone = len(found) == 1 and not found[0].flags() & QgsAbstractDatabaseProviderConnection.TableFlag.Raster
    return {one.tableName().lower(): is_alone or one.comment() == _RESULT for one in found}


def table_for_result(name: str, present: Mapping[str, bool]) -> str:
    """`name`, unless that is one of several layers of the user's."""
    names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(1)))
    return next(one for one in names if present.get(one.lower(), True))


@contextmanager
def staged_table(path: Path, name: str) -> Iterator[str]:
    """Yield a name to write under. Once it is written, that table takes the place of any called `name`."""
    new, old = (f"plotscore_{state}_{uuid.uuid4().hex[:8]}" for state in ("unfinished", "replaced"))
    with _connection(path) as package:
        package.executeSql("UPDATE gpkg_contents SET srs_id = srs_id WHERE 0")  # fails if it is locked or read-only
        earlier = next((one.tableName() for one in package.tables() if one.tableName().lower() == name.lower()), None)
        try:
            yield new
            if earlier:
                _rename(package, earlier, old)
            _rename(package, new, name)
        except BaseException:
            with suppress(QgsProviderConnectionException):
                if earlier and package.tableExists("", old):
                    _rename(package, old, earlier)
                package.dropVectorTable("", new)
            raise
        if earlier:
            package.dropVectorTable("", old)


def _rename(package: QgsAbstractDatabaseProviderConnection, table: str, name: str) -> None:
    """QGIS's own renaming would take the layer's saved styles along."""
    one, other = (text.replace('"', '""') for text in (table, name))
    package.executeSql(f'ALTER TABLE "{one}" RENAME TO "{other}"')


@contextmanager
def _connection(path: Path) -> Iterator[QgsAbstractDatabaseProviderConnection]:
    try:
        yield QgsProviderRegistry.instance().providerMetadata("ogr").createConnection(str(path), {})
    except QgsProviderConnectionException as error:
        raise PlotScoreError(
            f"The result could not be written to {path}. Is it open in another program or damaged, or is the disk "
            f"full? ({error})"
        ) from error
