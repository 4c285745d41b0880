"""What a network classifier has learned, and its form in a model file."""

from typing import NamedTuple

from ...base.contents import schema_content, schema_from
from ...base.model_files import Content, Damaged, require
from ...features.schema import Feature, Schema, Training
from ...network.model import Network, definition_of, network_content, network_from_content
from ...tables.matching import Matcher


class FittedNetwork(NamedTuple):
    network: Network
    class_variable: str  # the network's other variables are the schema's features
    schema: Schema

    def content(self) -> Content:
        return {
            "network": network_content(self.network),
            "class": self.class_variable,
            "schema": schema_content(self.schema),
        }

    @classmethod
    def from_content(cls, content: Content) -> FittedNetwork:
        """The network has the last word on the states, since its tables are indexed by them."""
        network = network_from_content(content["network"])
        states = definition_of(network).states_by_name
        class_variable = content["class"]
        schema = schema_from(content["schema"])
        require(class_variable not in schema.features, "the target")
        features = {name: feature._replace(states=states[name]) for name, feature in schema.features.items()}
        return cls(network, class_variable, schema._replace(features=features, classes=states[class_variable]))


def from_first_format(content: Content) -> Content:
    """Format 1 had no schema. It spelled the inputs as the table did, which may differ from the network's names."""
    states = dict(definition_of(network_from_content(content["network"])).states_by_name)
    classes = states.pop(content["class"])
    inputs = list(content["inputs"])
    matcher = Matcher(content["inputs"])
    for name in states:
        position = matcher.find(name)
        if position is None:
            raise Damaged("the list of columns is not valid")
        inputs[position] = name

    target = content["class"] if content["named"] else None
    features = {name: Feature.of_states(values) for name, values in states.items()}
    schema = Schema(inputs, target, classes, features, content["left_out"], Training(*content["training"]))
    return {**content, "schema": schema_content(schema)}
