"""Every kind of feature, by its name in recipes."""

from monitor.features.audeep import AudeepFeatures
from monitor.features.bags.features import BagFeatures
from monitor.features.base import Features
from monitor.features.egemaps import EgemapsFeatures
from monitor.features.encoder import EncoderFeatures
from monitor.features.fisher import FisherFeatures
from monitor.features.functionals import FunctionalFeatures
from monitor.features.markers import MarkerFeatures
from monitor.features.table import TableFeatures

KINDS: dict[str, type[Features]] = {
    "functionals": FunctionalFeatures,
    "boaw": BagFeatures,
    "audeep": AudeepFeatures,
    "markers": MarkerFeatures,
    "fisher": FisherFeatures,
    "egemaps": EgemapsFeatures,
    "encoder": EncoderFeatures,
    "table": TableFeatures,
}
