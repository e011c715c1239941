"""Prints the versions of the installed peers as JSON, without the cost of importing them."""

import json
from importlib.metadata import distributions

installed = {(each.name or "").lower().replace("_", "-"): each.version for each in distributions()}
versions = {}
for name in ("tensorflow", "tensorflow-cpu"):
    if name in installed:
        versions["tf.data"] = installed[name]
if "torch" in installed and "torchvision" in installed:
    versions["PyTorch"] = installed["torch"]
    if "torchdata" in installed:
        versions["torchdata"] = installed["torchdata"]
if "pyarrow" in installed:
    versions["pyarrow"] = installed["pyarrow"]
print(json.dumps(versions))
