//! `--profile`: the annotated source, as one page that needs nothing else.

use super::explanation::{Finding, facts, findings, name_of_cause, name_of_unit, percent};
use super::kernels::{Kernel, Line};
use gen_sim::Report;
use gen_sim::profile::Profile;
use html_escape::encode_safe as escaped;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const STYLE: &str = include_str!("page.css");
/// A line names its cause only if that takes this much of the kernel's cycles.
const LEAST_PERCENT: u64 = 2;

/// The kernels come in the order of their cycles.
pub fn page(report: &Report) -> String {
    let kernels = Kernel::all_in(report);
    let mut kernels =
        Vec::from_iter(kernels.iter().filter_map(|it| Some((it, it.profile.as_ref()?))));
    kernels.sort_by_key(|(_, whole)| Reverse(whole.cycles));
    let all_cycles = kernels.iter().map(|(_, whole)| whole.cycles).sum();
    let mut rows = String::new();
    let mut sections = String::new();
    for (number, (kernel, whole)) in kernels.into_iter().enumerate() {
        rows += &overview(number, kernel, whole, all_cycles);
        sections += &section(number, kernel, whole);
    }
    let gpu = escaped(&report.gpu);
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Kernel profile</title>
<style>
{STYLE}</style>
<h1>Kernel profile</h1>
<p class="quiet">Modelled cycles on a simulated {gpu}. They rank code, and do not predict times.</p>
<table>
<tr><th>Kernel<th class="number">Launches<th class="number">Cycles<th><th>First finding
{rows}</table>
{sections}</html>
"#
    )
}

fn bar(percent: u64) -> String {
    format!(r#"<td class="bar" style="--share: {percent}%">"#)
}

fn overview(number: usize, kernel: &Kernel, whole: &Profile, all_cycles: u64) -> String {
    format!(
        "<tr><td><a href=\"#kernel-{number}\">{}</a><td class=\"number\">{}\
         <td class=\"number\">{}{}<td>{}\n",
        escaped(&kernel.name()),
        kernel.launches.len(),
        whole.cycles,
        bar(percent(whole.cycles, all_cycles)),
        findings(kernel, whole).first().map_or("none", |first| name_of_cause(first.cause)),
    )
}

fn section(number: usize, kernel: &Kernel, whole: &Profile) -> String {
    let finding = |Finding { cause, percent, place, advice }| {
        let place = place.map(|place| format!(", most at {}", escaped(&place))).unwrap_or_default();
        format!("<li><b>{}</b>: {percent}% of the cycles{place}. {advice}\n", name_of_cause(cause))
    };
    let findings = String::from_iter(findings(kernel, whole).into_iter().map(finding));
    let facts = facts(kernel, whole).map(|(name, value)| format!("<tr><th>{name}<td>{value}\n"));
    let unit = |(&unit, &busy): (&_, &u64)| {
        let busy = percent(busy, whole.cycles);
        format!("<tr><td>{}{}<td class=\"number\">{busy}%\n", name_of_unit(unit), bar(busy))
    };
    format!(
        "<h2 id=\"kernel-{number}\">{} <span class=\"quiet\">SIMD{}</span></h2>\n\
         <ol>\n{findings}</ol>\n\
         <div class=\"beside\">\n<table>\n{}</table>\n<table>\n{}</table>\n</div>\n{}",
        escaped(&kernel.name()),
        kernel.first().simd,
        facts.concat(),
        String::from_iter(whole.busy.iter().map(unit)),
        annotated_source(kernel, whole),
    )
}

fn annotated_source(kernel: &Kernel, whole: &Profile) -> String {
    let mut texts = BTreeMap::from_iter(kernel.lines.keys().map(|&at| (at, "")));
    texts.extend(kernel.source.iter().map(|it| ((it.file.as_str(), it.line), it.text.as_str())));
    let mut rows = String::new();
    let mut previous = None;
    for (at @ (file, number), text) in texts.into_iter().filter(|((_, number), _)| *number != 0) {
        match previous.replace(at) {
            Some((same, last)) if same == file && last + 1 == number => {}
            Some((same, _)) if same == file => {
                rows += "<tr><td><td><td><td class=\"quiet\">⋯<td>\n"
            }
            _ => {
                rows += &format!(
                    "<tr><th class=\"number\">Cycles<th class=\"number\">Share<th><th>{}<th>Cause\n",
                    escaped(file)
                )
            }
        }
        rows += &source_row(number, text, kernel.lines.get(&at), whole);
    }
    format!("<table class=\"source\">\n{rows}</table>\n")
}

fn source_row(number: u32, text: &str, line: Option<&Line>, whole: &Profile) -> String {
    let code = format!("<td class=\"number quiet\">{number}<td class=\"code\">{}", escaped(text));
    let Some(Line { profile, .. }) = line else { return format!("<tr><td><td>{code}<td>\n") };
    let share = percent(profile.cycles, whole.cycles);
    let worst = profile.lost.iter().max_by_key(|(_, cycles)| **cycles);
    let worst = worst.filter(|(_, cycles)| percent(**cycles, whole.cycles) >= LEAST_PERCENT);
    format!(
        "<tr style=\"--share: {share}%\"><td class=\"number\">{}<td class=\"number\">{share}%\
         {code}<td class=\"cause\">{}\n",
        profile.cycles,
        worst.map_or("", |(&cause, _)| name_of_cause(cause)),
    )
}
