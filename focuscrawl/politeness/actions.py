"""Links that act on an account when they are followed: signing out, deleting and buying."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

ACTION_REASON = "it may sign out, delete or buy, and the crawl is signed in"

_SIGN_OUT = re.compile(
    r"\b(?:user|do|wp)?(?:(?:log|sign) ?(?:me )?(?:out|off)|abmelden|abmeldung|ausloggen|afmelden"
    r"|uitloggen|d[eé]connexion|d[eé]connecter|cerrar sesi[oó]n|desconectar|terminar sessão|esci"
    r"|disconnetti|logga ut|logg ut|log ud|kirjaudu ulos|wyloguj|odhlásit|çıkış|выйти|выход|вийти"
    r"|αποσύνδεση|έξοδος|خروج|đăng xuất|로그아웃)\b"
    r"|^(?:sair|salir|exit|keluar)$|ログアウト|退出|登出|注销"
)
_VERBS = frozenset(
    "delete del remove destroy erase trash purge wipe cancel revoke deactivate unsubscribe "  # noqa: SIM905
    "rollback buy purchase checkout pay löschen loeschen entfernen kaufen bestellen supprimer "
    "acheter commander eliminar borrar excluir apagar comprar elimina cancella acquista compra "
    "verwijderen kopen usuń kup smazat koupit radera köp poista osta удалить купить видалити "
    "купити διαγραφή αγορά حذف شراء 删除 刪除 购买 購買 削除 購入 삭제 구매".split()
)
# With a verb, these make a command; any other word may make a title, such as "Delete key".
_OBJECTS = frozenset(
    "account all cart comment confirm entry file forever it item message my now order page "  # noqa: SIM905
    "permanently post profile record subscription the this thread topic user".split()
)
_ORDER = re.compile(
    r"\b(?:add ?(?:to ?)?(?:cart|basket|bag)|(?:cart|basket) add|(?:place|confirm) ?order|order now"
    r"|buy ?now|in den warenkorb|ajouter au panier|añadir al carrito|в корзину|στο καλάθι)\b"
)
_COMMAND_PARAMETERS = ("action", "act", "a", "do", "op", "cmd", "command", "task", "mode", "route")
# Whatever its language, a link that carries one of these changes something.
_CSRF_PARAMETER = re.compile(
    r"[cx]srf|nonce|sectok|sesskey|(?:authenticity|form|security)_?(?:token|key)"
)
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MOST_WORDS = 4  # of a command; more make a sentence about one


def is_action(url: str, anchor: str = "") -> bool:
    parts = urlsplit(url)
    parameters = parse_qsl(parts.query.replace(";", "&"), keep_blank_values=True)
    segments = re.split(r"[/:]", unquote(f"{parts.path}/{parts.fragment}").strip("/"))
    for place, segment in enumerate(segments):
        words = _words(re.sub(r"\.\w{2,5}$", "", segment))
        has_target = bool(parameters) or any(map(str.isdigit, segments[place + 1 :]))
        if _is_command(words, bool(words) and has_target and words[0] in _VERBS) or (
            segments[place - 1] in ("cart", "basket") and words == ["add"]
        ):
            return True
    for name, value in parameters:
        words = _words(value.rpartition(":")[2])
        if _CSRF_PARAMETER.search(name.lower()) or _is_command(_words(name), loosely=True):
            return True
        if _is_command(words, True) if name.lower() in _COMMAND_PARAMETERS else _signs_out(words):
            return True
    # A link to an article repeats the article's address.
    words, address = _words(anchor), "".join(_words(unquote(url)))
    others = [word for word in words if word not in _VERBS]
    is_title = bool(others) and "".join(words) in address
    return _is_command(words, loosely=not is_title)


def _is_command(words: list[str], loosely: bool) -> bool:
    """`loosely`, a verb at either end is enough."""
    if not 0 < len(words) <= _MOST_WORDS:
        return False
    if _signs_out(words) or _ORDER.search(" ".join(words)):
        return True
    if words[0] in _VERBS or words[-1] in _VERBS:
        return loosely or all(word in _VERBS or word in _OBJECTS for word in words)
    return len(words) == 1 and any(
        words[0].removeprefix(verb) in _OBJECTS for verb in _VERBS if words[0].startswith(verb)
    )


def _signs_out(words: list[str]) -> bool:
    return len(words) <= _MOST_WORDS and bool(_SIGN_OUT.search(" ".join(words)))


def _words(text: str) -> list[str]:
    return _WORD.findall(_CAMEL_HUMP.sub(" ", text).lower())
