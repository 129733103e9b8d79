"""The browser, which all the tests of this folder share."""

from tests.pictures import browse, chromium  # noqa: F401
