"""`fastbayes query`."""

from typing import TYPE_CHECKING, Any

import click

from ..errors import TooLargeError
from .models import open_network, read_states
from .options import do_option, evidence_option, json_option, method_options, network_encoding_option, threads_option
from .output import plain, print_json, print_table, say, tell

if TYPE_CHECKING:
    from ..network.answer import Answer
    from ..network.model import Network


@click.command()
@click.argument("path", metavar="NETWORK")
@click.argument("variables", nargs=-1, metavar="[VARIABLE]...")
@evidence_option
@do_option
@click.option("--joint", is_flag=True, help="Give the variables' joint distribution, in place of each one's own.")
@click.option("--most-probable", is_flag=True, help="Give the likeliest states of all variables together.")
@click.option("--plan", is_flag=True, help="Say what the exact query would cost, without running it.")
@method_options
@click.option("--burn-in", type=int, metavar="SWEEPS", help="What each Gibbs chain discards.")
@network_encoding_option
@json_option
@threads_option
def query(
    path: str,
    variables: tuple[str, ...],
    evidence: tuple[str, ...],
    interventions: tuple[str, ...],
    joint: bool,
    most_probable: bool,
    plan: bool,
    method: dict[str, Any],
    burn_in: int | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Print the probabilities of VARIABLEs, or of all, given the evidence and beside their priors."""
    if joint and not variables:
        raise click.UsageError("Name the variables whose joint you want.")
    original = open_network(path, method, encoding)
    if (most_probable or plan) and method:
        raise click.UsageError("--most-probable and --plan are about exact inference, and take no method.")
    given, forced = read_states(original, evidence), read_states(original, interventions)
    network = original.do(forced) if forced else original
    if plan:
        found = network.plan(variables if joint or len(variables) == 1 else None, given)
        print_json(found._asdict()) if as_json else click.echo("\n".join(map(plain, str(found).split("\n"))))
    elif most_probable:
        _print_explanation(network, variables, given, as_json)
    else:
        posteriors = _answers(network, variables, joint, given, method | {"burn_in": burn_in})
        try:
            priors = _answers(original, variables, joint, {}, method) if given or forced else posteriors
        except TooLargeError:
            priors = []
            tell("The priors are left out: without the evidence, the query is past the memory limit.")
        report: dict[str, Any] = {"evidence": given, "do": forced, "method": posteriors[0].method}
        if given and not posteriors[0].is_estimate:
            report["probability_of_evidence"] = network.probability(given)
        (_print_json if as_json else _print_answers)(posteriors, priors, report)


def _answers(network: "Network", variables: Any, joint: bool, given: Any, method: dict[str, Any]) -> list["Answer"]:
    if joint or len(variables) == 1:
        return [network.query(variables, given, **method)]
    return list(network.marginals(given, variables=variables or None, **method).values())


def _print_explanation(network: "Network", variables: tuple[str, ...], given: dict[str, Any], as_json: bool) -> None:
    if variables:
        raise click.UsageError("--most-probable explains all variables together: name none.")
    explanation = network.most_probable(given)
    if as_json:
        print_json({"states": explanation, "probability": explanation.probability})
    else:
        print_table(["variable", "state"], explanation.items(), text_columns=2)
        say(f"Probability given the evidence: {explanation.probability:.6g}")


def _print_json(posteriors: list["Answer"], priors: list["Answer"], report: dict[str, Any]) -> None:
    answers = {}
    for place, answer in enumerate(posteriors):
        own: dict[str, Any] = {"states": answer.states, "prior": priors[place].values.ravel() if priors else None}
        own["posterior"] = answer.values.ravel()
        if answer.is_estimate:
            own |= {
                "stderr": answer.stderr.ravel(),
                "samples": answer.samples,
                "effective_samples": answer.effective_samples,
            }
        answers[", ".join(answer.variables)] = own
    print_json(report | {"answers": answers})


def _print_answers(posteriors: list["Answer"], priors: list["Answer"], report: dict[str, Any]) -> None:
    changed, first, rows = bool(report["evidence"] or report["do"]), posteriors[0], []
    header = ["prior"] * bool(changed and priors) + ["posterior" if changed else "probability"]
    for place, answer in enumerate(posteriors):
        columns = [priors[place].values] * bool(changed and priors) + [answer.values] if priors else [answer.values]
        for cell, state in enumerate(answer):
            labels = (
                ", ".join(answer.variables) * (cell == 0),
                ", ".join(map(str, state)) if answer.values.ndim > 1 else state,
            )
            figures = [
                f"{own.flat[cell]:.6f}" if not 0 < own.flat[cell] < 1e-4 else f"{own.flat[cell]:.2e}" for own in columns
            ]
            rows.append([*labels, *figures, *[f"{answer.stderr.flat[cell]:.6f}"] * first.is_estimate])
    print_table(["variable", "state", *header, *["standard error"] * first.is_estimate], rows, text_columns=2)
    if "probability_of_evidence" in report:
        say(f"Probability of the evidence: {report['probability_of_evidence']:.6g}")
    if first.is_estimate:
        effective = min(answer.effective_samples for answer in posteriors)
        say(f"Estimated by {first.method} from {first.samples:,} samples, worth at least {effective:,.0f}.")
