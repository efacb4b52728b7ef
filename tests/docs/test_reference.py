"""The manual against the definitions that it describes."""

import argparse
import re
import shlex

import pytest
from scrapy.settings import Settings, default_settings
from scrapy.utils.misc import load_object

from focuscrawl import FocusCrawlError, addon
from focuscrawl.cli.main import COMMANDS, build_parser
from focuscrawl.download.handler import check_guard
from focuscrawl.job.frontier.walls import Wall
from focuscrawl.ranking.strategies.registry import STRATEGIES
from tests.support.commands import CHECKOUT

PAGES = {path: path.read_text(encoding="utf-8") for path in CHECKOUT.glob("docs/*.md")}
FRONT = {path: path.read_text(encoding="utf-8") for path in CHECKOUT.glob("*.md")}
SOURCE = "\n".join(path.read_text(encoding="utf-8") for path in CHECKOUT.glob("focuscrawl/**/*.py"))


def section(page, heading=None):
    text = PAGES[CHECKOUT / "docs" / page]
    return (text.split(f"\n## {heading}\n")[1] if heading else text).split("\n## ")[0]


def first_column(text):
    """The first word of each piece of code in the tables' first cells."""
    cells = re.findall(r"^\| (`.*?) \|", text, re.M)
    return [code.split()[0] for cell in cells for code in re.findall("`(.+?)`", cell)]


def parser_of(command):
    (commands,) = (a for a in build_parser(command)._actions if a.nargs == argparse.PARSER)
    return commands.choices[command]


def test_every_command_has_a_section():
    page = PAGES[CHECKOUT / "docs" / "commands.md"]
    assert sorted(re.findall("^## (.*)", page, re.M)) == sorted(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_s_tables_list_its_options_and_no_others(command):
    flags = {flag for action in parser_of(command)._actions for flag in action.option_strings}
    listed = [word for word in first_column(section("commands.md", command)) if word[0] == "-"]
    assert sorted(listed) == sorted(flags - {"-h", "--help"})


def test_every_example_is_a_valid_command():
    text = "\n".join((PAGES | FRONT).values()).replace("\\\n", " ")
    examples = re.findall(r"^(?:\$ |\w+=\S+ )?focuscrawl (\w+) (.*)", text, re.M)
    examples = [(command, rest) for command, rest in examples if command in COMMANDS]
    assert len(examples) > 40
    for command, rest in examples:
        parser_of(command).parse_args(shlex.split(rest, comments=True))


def test_the_settings_and_their_defaults():
    page = section("settings.md")
    defaults = vars(default_settings) | addon.DEFAULTS
    listed = set(first_column(page))
    assert {name for name in defaults if name.startswith("FOCUS_")} <= listed <= set(defaults)
    stated = dict(re.findall(r"^\| `(\w+)` \| `(.+?)` \|", page, re.M))
    assert len(stated) > 15
    for name, shown in stated.items():
        value = defaults[name]
        values = value if isinstance(value, tuple) else [value]
        assert shown == ",".join(map(str, values)), name


def test_our_environment_variables():
    listed = first_column(section("settings.md", "Environment variables"))
    used = set(re.findall(r'"(FOCUS_\w+)"', SOURCE)) - set(addon.DEFAULTS)
    assert used and used == {name for name in listed if name.startswith("FOCUS_")}


def test_the_strategies_and_the_walls():
    listed = first_column(section("how-it-works.md", "Other strategies"))
    assert {"learning", *listed} - {"--strategy"} == set(STRATEGIES)
    assert set(first_column(section("sites.md", "Walls"))) == set(Wall)


def test_a_subclass_of_the_offered_handler_keeps_the_guard():
    (path,) = re.findall("subclass `(focuscrawl.+?)`", PAGES[CHECKOUT / "docs" / "python.md"])
    own = type("Own", (load_object(path),), {})
    check_guard(Settings({"DOWNLOAD_HANDLERS": {"http": own, "https": own}}), allow_private=False)
    with pytest.raises(FocusCrawlError, match="allow-private"):
        check_guard(Settings({"DOWNLOAD_HANDLERS": {"http": own}}), allow_private=False)


def test_links_from_outside_the_site_lead_somewhere():
    """`make docs` checks those within docs/."""
    links = re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", "\n".join(FRONT.values()))
    assert len(links) > 10
    for name, anchor in links + [(name, "") for name in re.findall(r"docs/[\w-]+\.md", SOURCE)]:
        assert (CHECKOUT / name).exists(), name
        if anchor:
            headings = re.findall("^#+ (.*)", (PAGES | FRONT)[CHECKOUT / name], re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor
