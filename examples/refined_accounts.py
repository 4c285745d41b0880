"""Naive Bayes counts a missing portrait and few friends as two signs of a fake account.

Here real accounts without a portrait also gain friends slowly, so they are one sign. An edge from portrait to friends
says so.
"""

import fastbayes as fb

WORLD = fb.Network(
    states={
        "account": ["fake", "real"],
        "portrait": ["no", "yes"],
        "posts": ["few", "some", "many"],
        "friends": ["few", "some", "many"],
    },
    parents={"portrait": ["account"], "posts": ["account"], "friends": ["account", "portrait"]},
    tables={
        "account": [0.11, 0.89],
        "portrait": [[0.9, 0.1], [0.2, 0.8]],
        "posts": [[0.8, 0.1, 0.1], [0.3, 0.5, 0.2]],
        "friends": [[[0.55, 0.1, 0.35], [0.7, 0.2, 0.1]], [[0.85, 0.13, 0.02], [0.02, 0.7, 0.28]]],
    },
)


def compare(rows: int = 100_000) -> dict:
    train, test = WORLD.sample(rows, seed=0), WORLD.sample(rows, seed=1)
    refined = {"portrait": ["account"], "posts": ["account"], "friends": ["account", "portrait"]}
    models = {"naive Bayes": fb.NaiveBayes(), "refined": fb.NetworkClassifier(refined)}
    return {name: fb.evaluate(model.fit(train, "account"), test) for name, model in models.items()}


if __name__ == "__main__":
    for name, result in compare().items():
        print(f"{name:12} accuracy {result.accuracy:.2%}, log loss {result.log_loss:.4f}")
