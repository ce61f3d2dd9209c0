//! A campaign's cases and findings over time, as SVG.

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::campaign::Sample;

const SIZE: (u32, u32) = (800, 480);
const FONT: (&str, u32) = ("sans-serif", 15);
const CASES: RGBColor = RGBColor(0x09, 0x69, 0xda);
const FINDINGS: RGBColor = RGBColor(0xcf, 0x22, 0x2e);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Two charts over one time axis.
pub fn progress(samples: &[Sample]) -> String {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
    draw(area, samples).expect("SVG can be written to memory");
    svg
}

fn draw(area: Area<'_>, samples: &[Sample]) -> Drawn {
    let samples = || std::iter::once(Sample::default()).chain(samples.iter().copied());
    let cases: Vec<_> = samples().map(|at| (at.seconds, at.cases)).collect();
    // A count of findings holds until the next one is seen.
    let steps = samples().zip(samples().skip(1));
    let findings: Vec<_> = steps
        .flat_map(|(before, at)| [before, at].map(|then| (at.seconds, then.findings as u64)))
        .collect();
    let findings = [&[(0.0, 0)], &findings[..]].concat();

    area.fill(&WHITE)?;
    let (upper, lower) = area.split_vertically(SIZE.1 / 2);
    chart(&upper, "cases", CASES, cases)?;
    chart(&lower, "findings", FINDINGS, findings)?;
    area.present()
}

fn chart(area: &Area<'_>, noun: &str, colour: RGBColor, points: Vec<(f64, u64)>) -> Drawn {
    let (seconds, last) = points.last().copied().unwrap_or_default();
    let highest = points.iter().map(|&(_, count)| count).max();
    let highest = highest.unwrap_or_default().max(1);
    let caption = format!("{noun}: {}", indicatif::HumanCount(last));
    let mut chart = ChartBuilder::on(area)
        .caption(caption, FONT.into_font().color(&colour))
        .margin(10)
        .margin_right(30)
        .x_label_area_size(40)
        .y_label_area_size(90)
        .build_cartesian_2d(0.0..seconds.max(0.1), 0..highest)?;
    chart
        .configure_mesh()
        .label_style(FONT)
        .x_desc("seconds")
        .y_labels(6)
        .y_label_formatter(&|&count| indicatif::HumanCount(count).to_string())
        .light_line_style(TRANSPARENT)
        .draw()?;
    chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?;
    Ok(())
}
