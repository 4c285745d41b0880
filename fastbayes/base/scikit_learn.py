"""The protocols by which scikit-learn handles a model. Only scikit-learn's users reach them, so it is imported late."""

import copy
import functools
import inspect
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import ClassVar, Literal, Self

lazy from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags
lazy from sklearn.utils.metadata_routing import MetadataRequest

Routing = bool | str | None

_ROUTED_METHODS = ("fit", "partial_fit", "score")
_METADATA = ("sample_weight", "classes")


def accepts_x[**Arguments, Result](method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let the argument `data` also be given as `X`, which is scikit-learn's name for it."""

    @functools.wraps(method)
    def with_x(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if "X" in keywords and "data" not in keywords:
            keywords["data"] = keywords.pop("X")
        return method(*arguments, **keywords)

    return with_x


class ScikitLearnProtocol:
    _estimator_type: ClassVar[Literal["classifier", "regressor"]]
    _input_tags: ClassVar[Mapping[str, bool]] = MappingProxyType({"allow_nan": True, "string": True})
    _poor_on_blobs: ClassVar[bool] = False  # whether it is of no use on the normal columns of scikit-learn's checks
    _metadata_request: MetadataRequest  # once one is made. scikit-learn's `clone` carries it over

    def __sklearn_tags__(self) -> Tags:

        tags = Tags(self._estimator_type, TargetTags(required=True), input_tags=InputTags(**self._input_tags))
        if self._estimator_type == "regressor":
            tags.regressor_tags = RegressorTags()
        else:
            tags.classifier_tags = ClassifierTags(self._poor_on_blobs)
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def get_metadata_routing(self) -> MetadataRequest:
        """What the model wants of scikit-learn's metadata routing.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.NaiveBayes().get_metadata_routing().fit.requests
        {'sample_weight': None}
        """

        if hasattr(self, "_metadata_request"):
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in _ROUTED_METHODS:
            parameters = inspect.signature(getattr(self, method)).parameters if hasattr(self, method) else {}
            for name in _METADATA:
                if name in parameters:
                    getattr(request, method).add_request(param=name, alias=None)
        return request

    def set_fit_request(self, *, sample_weight: Routing) -> Self:
        """Say whether scikit-learn's metadata routing passes weights to `fit`.

        Parameters
        ----------
        sample_weight : bool, str or None
            Whether it does, or the name under which they are given. None makes it an error to give them.

        Returns
        -------
        self

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.NaiveBayes().set_fit_request(sample_weight=True).get_metadata_routing().fit.requests
        {'sample_weight': True}
        """
        return self._request("fit", {"sample_weight": sample_weight})

    def set_partial_fit_request(self, *, sample_weight: Routing = None, classes: Routing = None) -> Self:
        """Say what scikit-learn's metadata routing passes to `partial_fit`.

        Parameters
        ----------
        sample_weight, classes : bool, str or None
            As in `set_fit_request`.

        Returns
        -------
        self

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.NaiveBayes().set_partial_fit_request(classes=True).get_metadata_routing().partial_fit.requests["classes"]
        True
        """
        given = {"sample_weight": sample_weight, "classes": classes}
        return self._request("partial_fit", {name: alias for name, alias in given.items() if alias is not None})

    def set_score_request(self, *, sample_weight: Routing) -> Self:
        """Say whether scikit-learn's metadata routing passes weights to `score`.

        Parameters
        ----------
        sample_weight : bool, str or None
            As in `set_fit_request`.

        Returns
        -------
        self

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.NaiveBayes().set_score_request(sample_weight=False).get_metadata_routing().score.requests
        {'sample_weight': False}
        """
        return self._request("score", {"sample_weight": sample_weight})

    def _request(self, method: str, aliases: Mapping[str, Routing]) -> Self:
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request = request
        return self
