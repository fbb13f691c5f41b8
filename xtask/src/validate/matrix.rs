//! The combinations of driver, GPU and way to compile that a run covers.

use crate::switch::{Switch, build_options};
use anyhow::{Result, ensure};
use std::fmt;
use utests::stack::DEFAULT_GPU;

#[derive(clap::Args)]
pub struct Matrix {
    /// `cruller`, `intel`, `beignet`, or paths of ICD files or libraries
    #[arg(long, value_delimiter = ',', default_value = "cruller")]
    driver: Vec<String>,
    /// GPU names or PCI ids, or `real`
    #[arg(long, value_delimiter = ',', default_value = DEFAULT_GPU)]
    gpu: Vec<String>,
    /// SIMD widths to force, or `auto` for the compiler's choice
    #[arg(long, value_delimiter = ',', value_parser = ["auto", "8", "16"], default_value = "auto")]
    simd: Vec<String>,
    /// `off` adds -cl-opt-disable to every build
    #[arg(long, value_delimiter = ',', value_enum, default_value = "on")]
    optimize: Vec<Switch>,
    /// `on` adds -g to every build
    #[arg(long, value_delimiter = ',', value_enum, default_value = "off")]
    debug_info: Vec<Switch>,
}

#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub driver: &'a str,
    pub gpu: &'a str,
    simd: Option<&'a str>,
    /// What is added to every build's options.
    options: &'static str,
}

impl Matrix {
    pub fn points(&self) -> Result<Vec<Point<'_>>> {
        let options = self.optimize.iter().flat_map(|&optimize| {
            self.debug_info.iter().map(move |&debug_info| build_options(optimize, debug_info))
        });
        let mut points = Vec::new();
        for driver in &self.driver {
            for gpu in &self.gpu {
                for simd in &self.simd {
                    let simd = Some(simd.as_str()).filter(|&simd| simd != "auto");
                    points.extend(options.clone().map(|options| Point {
                        driver,
                        gpu,
                        simd,
                        options,
                    }));
                }
            }
        }
        for point in &points {
            ensure!(
                matches!(point.driver, "cruller" | "intel") || point.variables().next().is_none(),
                "--simd, --optimize and --debug-info steer only `cruller` and `intel`, not {}",
                point.driver
            );
        }
        Ok(points)
    }
}

impl Point<'_> {
    /// The environment that makes the driver compile this way.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let names = match self.driver {
            "intel" => ["IGC_ForceOCLSIMDWidth", "IGC_ExtraOCLOptions"],
            _ => ["CRULLER_SIMD", "CRULLER_OPTIONS"],
        };
        let values = [self.simd.unwrap_or_default(), self.options];
        names.into_iter().zip(values).filter(|(_, value)| !value.is_empty())
    }

    pub fn folder_name(&self) -> String {
        let simd = self.simd.unwrap_or("auto");
        let options = self.options.replace(' ', "");
        format!("{}-{}-{simd}{options}", self.driver, self.gpu)
    }
}

impl fmt::Display for Point<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}, {}", self.driver, self.gpu)?;
        if let Some(simd) = self.simd {
            write!(formatter, ", SIMD{simd}")?;
        }
        if !self.options.is_empty() {
            write!(formatter, ", {}", self.options)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::Parser;

    #[derive(Parser)]
    struct Line {
        #[command(flatten)]
        matrix: Matrix,
    }

    fn parse(flags: &str) -> Matrix {
        Line::parse_from(["validate"].into_iter().chain(flags.split_whitespace())).matrix
    }

    #[test]
    fn every_combination_has_its_own_folder() {
        let matrix =
            parse("--driver cruller,intel --simd auto,8 --optimize on,off --debug-info on,off");
        let folders: std::collections::BTreeSet<_> =
            matrix.points().unwrap().iter().map(Point::folder_name).collect();
        assert_eq!(folders.len(), 16);
    }

    #[test]
    fn each_driver_is_steered_by_its_own_variables() {
        let matrix = parse("--driver cruller,intel --optimize off --debug-info on");
        let points = matrix.points().unwrap();
        let variables: Vec<_> = points.iter().flat_map(Point::variables).collect();
        let options = "-cl-opt-disable -g";
        assert_eq!(variables, [("CRULLER_OPTIONS", options), ("IGC_ExtraOCLOptions", options)]);
        assert!(parse("--driver other.icd").points().is_ok());
        assert!(parse("--driver other.icd --simd 8").points().is_err());
    }
}
