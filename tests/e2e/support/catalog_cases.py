"""What the tests that run through several catalogs share."""

import pytest

from support.iceberg import EXPIRE_ALL, files_under, local

JAVA = pytest.param("java_rest", marks=pytest.mark.long)


def catalogs(*kinds):
    return pytest.mark.parametrize("catalog", kinds, indirect=True)


def expire(catalog, *options, status=0):
    return catalog.run("expire-snapshots", "db.t", *EXPIRE_ALL, *options, status=status)


def files_of(table):
    return files_under(local(table.location()))
