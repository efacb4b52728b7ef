"""What walls commonly say, in lower case. It asks for a check, and names what that finds."""

from focuscrawl.job.frontier.reasons import Wall


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for line in text.strip().splitlines() for phrase in line.split("|"))


_WORDING = {
    Wall.CHALLENGE: _phrases("""
        you are human | you are a human | you're human | you're a human | are you human
        not a robot | not a bot | are you a robot | checking your browser | just a moment
        verifying your browser | unusual traffic | human verification | security check
        access denied | request was blocked | have been blocked | too many requests
        requested url was rejected | pardon our interruption | incapsula incident
        ein mensch sind | kein roboter | êtes humain | êtes un humain | pas un robot
        eres humano | es un ser humano | un robot | é humano | um robô | geen robot
        не робот | не бот | вы человек | είστε άνθρωπος | ρομπότ | insan olduğunuz
        人机验证 | 安全验证 | 是真人 | 人間であること | ロボットではありません
        사람인지 | لست روبوت
    """),
    Wall.MAINTENANCE: _phrases("""
        for maintenance | under maintenance | scheduled maintenance | undergoing maintenance
        temporarily unavailable | be back soon | be back shortly | be right back
        error establishing a database connection
        wartungsarbeiten | wartungsmodus | en maintenance | en mantenimiento | em manutenção
        in manutenzione | in onderhoud | przerwa techniczna | технические работы | υπό συντήρηση
        bakım çalışması | 维护中 | メンテナンス中 | 점검 중 | تحت الصيانة
    """),
    Wall.CONSENT: _phrases("""
        before you continue | accept all cookies | accept cookies to | we value your privacy
        your consent to | cookie consent | your privacy choices | agree and continue
        bevor sie zu | alle akzeptieren | zustimmen und weiter | avant de continuer | tout accepter
        antes de continuar | aceptar todo | prima di continuare | accetta tutto | aceitar tudo
        alles accepteren | принять все | αποδοχή όλων | tümünü kabul
    """),
    Wall.TEASER: _phrases("""
        subscribe to continue | subscribe to read | to continue reading | to keep reading
        subscribers only | members only | already a subscriber | paid subscriber
        weiterlesen mit | réservé aux abonnés | suscríbete para
    """),
    Wall.LOGIN: _phrases("""
        please log in | please login | please sign in | log in to | login to | sign in to
        must be logged in | login required | session has expired
        permission denied | forgot to log in | forgot to login
        bitte melden sie sich | veuillez vous connecter | connectez-vous | inicia sesión
        inicie sesión | faça login | effettua l'accesso | войдите | συνδεθείτε | giriş yapın
        请登录 | ログインしてください | 로그인이 필요
    """),
}
_LOGIN_TITLES = _phrases("""
    log in | login | log on | sign in | anmeld | connexion | iniciar sesión | accedi | inloggen
    logowanie | вход | σύνδεση | giriş | 登录 | ログイン | 로그인 | تسجيل الدخول
""")
_MISSING = _phrases("""
    not found | not be found | n't be found | not find | n't find | not exist | n't exist
    no longer exists | no such | no page | no article | no results
    nothing found | nothing was found
    nicht gefunden | existiert nicht | introuvable | non trouvé | n'existe pas | no encontrad
    no existe | não encontrad | não existe | non trovat | non esiste
    niet gevonden | nie znaleziono
    bulunamad | δεν βρέθηκ | δε βρέθηκ | не найден | не существует | یافت نشد | پیدا نشد | غير موجود
    不存在 | 未找到 | 見つかりません | 찾을 수 없
""")
# "Not found in Europe" is said of a bird. A notice is about a page, or apologises.
_ABOUT_A_PAGE = _phrases("""
    page | article | url | 404 | sorry | oops | requested | your search | seite | leider | désolé
    página | pagina | lo sentimos | stron | sayfa | σελίδα | страниц | صفح
    页 | 頁 | ページ | 페이지
""")


def wall_named_in(text: str, echoes_url: bool = False) -> Wall | None:
    """The kind of wall that a text sounds like. An honest page may sound like one too."""
    text = text.lower().replace("’", "'")
    if _has(text, _MISSING) and (echoes_url or _has(text, _ABOUT_A_PAGE)):
        return Wall.SOFT_404
    return next((wall for wall, phrases in _WORDING.items() if _has(text, phrases)), None)


def asks_to_pay(text: str) -> bool:
    return _has(text.lower(), _WORDING[Wall.TEASER])


def is_login_title(title: str) -> bool:
    return _has(title.lower(), _LOGIN_TITLES)


def _has(text: str, phrases: tuple[str, ...]) -> bool:
    return any(map(text.__contains__, phrases))
