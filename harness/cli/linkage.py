"""`singletrack linkage`."""

from singletrack import harness
from singletrack.harness.cli._options import BikeOptions, Output, Plot, claim_results


def linkage(*, output: Output = None, plot: Plot = None, bike: BikeOptions = BikeOptions()) -> None:
    """The rear suspension's curves."""
    from singletrack.harness.files.csv_writing import write_csv

    claim_results(output, plot)
    result = harness.linkage(**bike.choices())
    print(
        f"travel      {result['travel'][-1] * 1e3:.1f} mm, of which {result.sag / result['travel'][-1]:.0%} is sag\n"
        f"leverage    {result['leverage'][0]:.2f} to {result['leverage'][-1]:.2f}\n"
        f"spring      {result.setup.number('shock.stiffness') / 1e3:.1f} N/mm\n"
        f"anti-squat  {result.at_sag('anti_squat'):.0f}% at sag\n"
        f"anti-rise   {result.at_sag('anti_rise'):.0f}% at sag"
    )
    if output:
        rows = zip(*(column.tolist() for column in result.columns.values()), strict=True)
        write_csv(output, list(result.columns), rows)
    if plot:
        from singletrack.harness.analysis import plots

        plots.save(plots.linkage_figure(result, bike.title), plot)
