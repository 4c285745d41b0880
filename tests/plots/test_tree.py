from fastbayes.plots.tree import DrawnNode, draw_tree


def full_tree(depth, support):
    node = DrawnNode("yes", 1, support, 0.75)
    if depth:
        node.attribute = f"level {depth}"
        node.branches = [("low", full_tree(depth - 1, support * 0.75)), ("high", full_tree(depth - 1, support / 4))]
    return node


def texts_of(root):
    (axes,) = draw_tree(root, None).axes
    return [text.get_text() for text in axes.texts]


def test_a_small_tree_is_drawn_whole():
    assert texts_of(full_tree(0, 8)) == ["yes: 75% of 8"]
    assert sorted(texts_of(full_tree(1, 8))) == ["high", "level 1", "low", "yes: 75% of 2", "yes: 75% of 6"]


def test_a_large_tree_is_drawn_down_to_its_best_supported_splits():
    ends = [text for text in texts_of(full_tree(7, 4**7)) if text.startswith("yes")]
    assert len(ends) == 40
    assert ends[0] == f"yes: 75% of {3**7:,}"
    assert ends[-1].endswith("…")
