"""Our networks in pyAgrum, in double precision: its file readers keep only single."""

import pyagrum as gum


def agrum_network(network):
    """Its node numbers follow `network.variables`, and its states are numbered."""
    model = gum.BayesNet()
    for name, states in network.states.items():
        model.add(gum.RangeVariable(name, "", 0, len(states) - 1))
    for name, parents in network.parents.items():
        for parent in reversed(parents):
            model.addArc(parent, name)
        model.cpt(name).fillWith(network.tables[name].ravel().tolist())
    return model
