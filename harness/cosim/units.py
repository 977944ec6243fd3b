"""The former names of the components, until their callers have moved."""

from singletrack.harness.cosim.components import Component, PythonComponent

Unit = Component
PythonUnit = PythonComponent
