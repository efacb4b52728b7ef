"""Links that act on an account, and the documents that look like them."""

import pytest

from focuscrawl.guards.actions import is_action
from focuscrawl.job.frontier.reasons import ACTION
from focuscrawl.job.frontier.url_record import State
from focuscrawl.job.status.diagnosis import diagnose
from focuscrawl.reports.why import explain
from tests.support.engines import Worker
from tests.support.pages import bird_page

A = "http://a.test"
# A path, then the link's text with "_" for a space.
ACTIONS = """/logout /users/sign_out /wp-login.php?action=logout /ucp.php?mode=logout /LogOff.aspx
/index.php?title=Special:UserLogout&returnto=A /wiki/Special:UserLogout /?logout /posts/3/delete
/delete_widget.php?id=3 /account/deleteAccount /deletepost/4 /?add-to-cart=7 /cart/add/7 /checkout
/buy/7 /x?_wpnonce=1a /doku.php?do=x&sectok=1 /index.php?route=account/logout /7|Log_out_(me)
/7|Delete_widget /7|Beitrag_löschen /7|Αποσύνδεση /7|Se_déconnecter /7|Buy_now /7|退出登录
/logout.html|Log_out /docs/logout|Log_out /docs/42/delete|Delete /posts/3/delete.html /en/checkout
/notes/heron/delete|Delete /notes/delete/heron|Delete_heron /cart/checkout|Checkout /account/delete
/newsletter/unsubscribe /messages/delete /delete.html?id=3 /docs/heron/delete|Delete_this_page
/x?job=delete&n=3|Delete /session/end|Sign_out /#/logout /shop/checkout/ /widget_remove.php?id=3
/files/0b9e4c1a-77aa/remove /x?a=deleteAccount /subscription/cancel /wiki/Heron/delete
/keeper/logout|Keeper_logout /notes/delete-all /x?authenticity_token=1 /x?Action=Delete
/?q=user/logout /?r=post/delete&id=3"""
DOCUMENTS = """/wiki/Delete_key|Delete_key /docs/sql-delete.html /git-checkout.html /order/Aves
/how-to-log-out-of-any-site /catalog-outline /blog/outdoors /search?q=delete /design-office
/7|How_to_buy_a_good_telescope /wiki/Louisiana_Purchase|Louisiana_Purchase /?page=2&mode=list
/sql/delete.html|DELETE /sql/delete.html|Delete /git/checkout|git_checkout /git/checkout|Checkout
/git/checkout /sql/delete|DELETE_statement /docs/16/sql-delete.html|DELETE /kubectl/delete/|delete
/en/latest/svn/checkout /tools/git/checkout|git_checkout /docs/commands/del/|DEL /apt/purge|purge
/sql/rollback.html?highlight=undo|ROLLBACK /docs/auth/logout.html|Logout /manual/ch05.html|DELETE
/help/how-to-log-out|How_to_log_out /help/delete-account|Delete_account /docs/16/delete.html
/doku.php?id=sql:delete|delete /index.php?title=DELETE|DELETE /python/dedupe|Remove_duplicates
/questions/123/remove-duplicates|Remove_duplicates /blog/2024/05/buy-a-telescope|Buy_a_telescope
/reference/users/delete|Delete_a_user /sql/dml/delete.html /functions/exit|exit /wiki/Delete
/library/imaplib.html|IMAP4.logout()"""


@pytest.mark.parametrize("case", ACTIONS.split() + DOCUMENTS.split())
def test_actions_are_told_from_documents(case):
    path, _, anchor = case.partition("|")
    assert is_action(A + path, anchor.replace("_", " ")) == (case in ACTIONS.split())


def test_each_skipped_link_is_named_and_can_be_asked_for(tmp_path):
    manual = [f"{A}/sql/delete.html", f"{A}/git/checkout"]
    actions = [f"{A}/logout", *(f"{A}/posts/{number}/delete" for number in range(30))]
    pages = {url: bird_page(url) for url in manual + actions}
    pages[f"{A}/"] = bird_page("home", *manual, *actions)

    def crawl(seed):
        worker = Worker(str(tmp_path), pages, seed, header="X-Key: 1")
        worker.run()
        return worker.engine.job, sorted(worker.fetched)

    job, fetched = crawl(f"{A}/")
    assert fetched == sorted([f"{A}/", *manual])
    (finding,) = diagnose(job)
    assert finding.cause == "action_links" and sorted(finding.urls) == sorted(actions)
    assert f"{A}/logout" in finding.message and "11 more" in finding.message
    assert "--seeds" in finding.remedy and "--seeds" in explain(job, actions[-1]).message
    with job.transaction():  # as an earlier release left such a page
        entry = job.frontier.create(missed := f"{A}/svn/checkout", 1, depth=1)
        entry.become(State.OUT_OF_SCOPE, ACTION)
        job.frontier.save([entry])
    job.close()
    pages[missed] = bird_page(missed)
    job, fetched = crawl(actions[1])
    assert fetched == [actions[1], missed]
    job.close()
