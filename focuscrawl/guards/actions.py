"""Links that act on an account when they are followed: signing out, deleting and buying."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

# These need no object, and so only a manual's page may bear such a name.
_COMPLETE = re.compile(
    r"\b(?:user ?|do ?|wp ?)?(?:(?:log|sign) ?(?:me )?(?:out|off)|abmelden|abmeldung|ausloggen"
    r"|afmelden|uitloggen|d[eé]connexion|d[eé]connecter|cerrar sesi[oó]n|desconectar|esci|çıkış"
    r"|terminar sessão|disconnetti|logga? ut|log ud|kirjaudu ulos|wyloguj|odhlásit|выйти|выход"
    r"|вийти|αποσύνδεση|έξοδος|خروج|đăng xuất|로그아웃|add ?(?:to ?)?(?:cart|basket|bag)"
    r"|(?:place|confirm) ?order|(?:order|buy) ?now|in den warenkorb|ajouter au panier|в корзину"
    r"|añadir al carrito|στο καλάθι|(?:cart|basket) add|unsubscribe|unfollow|unwatch)\b"
    r"|^(?:sair|salir|keluar|close (?:my )?account|mark (?:\w+ )?(?:as )?read)$"
    r"|ログアウト|退出|登出|注销"
)
_VERB = (
    "(?:delete|del|remove|destroy|erase|trash|purge|wipe|cancel|revoke|deactivate|rollback|buy|pay"
    "|purchase|checkout|löschen|loeschen|entfernen|kaufen|bestellen|supprimer|acheter|commander"
    "|eliminar?|borrar|excluir|apagar|comprar?|cancella|acquista|verwijderen|kopen|usuń|kup|smazat"
    "|koupit|radera|köp|poista|osta|удалить|купить|видалити|купити|διαγραφή|αγορά|حذف|شراء|删除"
    "|刪除|购买|購買|削除|購入|삭제|구매)"
)
_OBJECT = (
    "(?:account|admin|all|api|basket|booking|cache|cart|comment|confirm|draft|entry|file|forever"
    "|history|inbox|it|item|me|message|my|notification|now|order|page|permanently|plan|post|profile"
    "|record|session|setting|shop|store|subscription|the|this|thread|topic|user)s?"
)
# "Delete my account" is a command, while "Delete key" may as well be a title.
_COMMAND = re.compile(rf"(?:{_OBJECT} )*{_VERB}(?: ?{_OBJECT})*")
_END_VERB = re.compile(rf"^{_VERB}\b|\b{_VERB}$|^{_COMMAND.pattern}$|{_COMPLETE.pattern}")
_COMMAND_PARAMETER = re.compile("a|act|action|cmd|command|do|mode|op|r|route|task")
_CSRF_PARAMETER = re.compile("[cx]srf|nonce|sectok|sesskey|(?:authenticity|form|security)_?[tk]")
_VIEW_PARAMETER = re.compile(r"highlight|hl|lang\w*|locale|v|version|utm_\w+")
_MANUAL = re.compile(r"/(?:doc|documentation|man|manual|reference|help|guide|tutorial)s?\b")
_EDITION = re.compile(r"^/(?:(?:(?:en|de|fr|es|nl|pt|ja|zh)(?:-..)?|v[\d.]+|latest|stable)/)+")
_ID = re.compile(r"\d+|(?=.*\d)[\da-f-]{8,}")


def is_action(url: str, anchor: str = "") -> bool:
    """A command acts unless it shows signs of a document: one, or two if it has a target."""
    _, host, path, query, route = urlsplit(url)
    fields = [(k.lower(), v) for k, v in parse_qsl(query.replace(";", "&"), keep_blank_values=True)]
    fields = [(name, value) for name, value in fields if not _VIEW_PARAMETER.fullmatch(name)]
    for name, value in fields:
        acts = _END_VERB.search if _COMMAND_PARAMETER.fullmatch(name) else _COMPLETE.search
        if _CSRF_PARAMETER.search(name) or _END_VERB.search(_phrase(name)) or acts(_phrase(value)):
            return True
    path, label = (
        unquote(f"{path}/{route}").rstrip("/"),
        _phrase(anchor.replace("🗑", "delete this")),
    )
    segments = re.split(r"/+(?!add\b)", re.sub(r"\.[a-z]{2,6}$", "", _EDITION.sub("/", path)))
    is_name = _COMMAND.fullmatch(label) or _COMPLETE.fullmatch(label) or re.match(_VERB, label)
    is_title = " " in label and not (is_name or fields) and label in _words(path)
    signs = is_title + bool(_MANUAL.search(f"/{host}{path.partition('/admin')[0]}".lower()))
    signs += path.endswith((".html", ".htm", ".md", ".txt", ".pdf"))
    ids = [bool(_ID.fullmatch(segment)) for segment in segments] + [bool(fields)]
    for at, words in enumerate(map(_phrase, segments)):
        if _COMMAND.fullmatch(words):
            # As in /git/checkout, a lone verb under a subject is that subject's page.
            is_topic = len(segments) == 3 == at + 1 and not re.fullmatch(_OBJECT, segments[1])
            needed = 2 if fields or any(ids[at - 1 : at + 2]) else int(not is_topic or " " in words)
        else:
            needed = 2 * bool((_END_VERB if fields or ids[at + 1] else _COMPLETE).search(words))
        if signs < needed:
            return True
    if _COMPLETE.search(label) or (_COMMAND.fullmatch(label) and re.search("this|my", label)):
        return not is_title and signs < 1 + bool(is_name or any(ids))
    # A verb that the page's name repeats has been judged above.
    name = _words(" ".join([path, *(value for key, value in fields if key in ("id", "title"))]))
    is_new = not set(re.findall(rf"\b{_VERB}\b", label)) & set(name.split())
    acts = _END_VERB.search if any(ids) else _COMMAND.fullmatch
    return is_new and bool(acts(label)) and signs < 1 + any(ids)


def _phrase(text: str) -> str:
    """Its words after any namespace, unless they are so many that they make a sentence."""
    words = _words(text.rstrip(": ").rpartition(":")[2])
    return words if words.count(" ") < 4 else ""


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower()))
