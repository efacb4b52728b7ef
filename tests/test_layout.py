import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "focuscrawl"
ROWS = [
    {"errors", "files", "records", "urls"},
    {"inputs"},
    {"text"},
    {"extract"},
    {"topic"},
    {"training"},
    {"focus"},
    {"job"},
    {"steering"},
    {"crawl", "spiders", "settings"},
    {"output", "discovery", "demo"},
    {"cli", "api", "__init__", "__main__"},
]
ROW_OF = {part: number for number, row in enumerate(ROWS) for part in row}


def imports():
    """Each (part of the package, file, imported module), also those inside functions."""
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((part, path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                yield from ((part, path, f"{node.module}.{alias.name}") for alias in node.names)


def test_a_row_imports_only_from_rows_above_it():
    downward = [
        (path, module)
        for part, path, module in imports()
        if module.startswith("focuscrawl.")
        and module != "focuscrawl.__version__"
        and ROW_OF[module.split(".")[1]] > ROW_OF[part]
    ]
    assert downward == []


def test_only_the_crawling_parts_know_scrapy():
    knowing = {part for part, _, name in imports() if name.startswith(("scrapy", "twisted"))}
    assert knowing <= {"crawl", "spiders", "settings", "cli"}
