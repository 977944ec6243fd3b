"""The former home of `Port`, until its callers have moved."""

from singletrack.ssp.routes import Port as Port
