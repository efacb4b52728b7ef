import numpy as np

from focuscrawl.discovery.hubs import hits


def rank(links, relevance, sites=None):
    sources, targets = np.array(links, dtype=np.int32).T
    return hits(sources, targets, np.array(sites or range(len(relevance))), np.array(relevance))


def test_a_popular_page_off_the_topic_is_no_authority():
    links = [(hub, 6) for hub in range(4)] + [(0, 4), (0, 5), (1, 4)]
    hubs, authorities = rank(links, [0.1, 0.1, 0.1, 0.1, 0.9, 0.9, 0.02])
    assert list(np.argsort(-authorities)[:3]) == [4, 5, 6]
    assert list(np.argsort(-hubs)[:2]) == [0, 1]


def test_a_menu_counts_for_less_than_links_from_other_sites():
    menu = [(page, 0) for page in range(1, 20)]
    _, authorities = rank([*menu, (20, 22), (21, 22)], [0.9] * 23, [0] * 20 + [1, 2, 3])
    assert authorities.argmax() == 22


def test_a_job_with_nothing_relevant_ranks_nothing():
    hubs, authorities = rank([(0, 1)], [0.0, 0.0])
    assert not hubs.any()
    assert not authorities.any()
