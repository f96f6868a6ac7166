//! Measures the pose networks' int8 ranges, on the crops that the float networks take of videos.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use fastrand::Rng;
use fewsign_capture::{Image, Picture, Pixels, Source, Video};
use fewsign_core::Side;
use fewsign_corpus::{Corpus, Entry};
use fewsign_graphs::pose::Network;
use fewsign_graphs::{Calibration, Graph, sha256, to_float, to_int8};
use fewsign_infer::Model;
use fewsign_vision::{Look, Networks, PoseNetworks, download, unpack};

#[derive(Args)]
pub struct Calibrate {
    /// A video corpus. One frame of each clip is used, and its labels are not
    corpus: PathBuf,
    /// The folder for the ranges and sums, as in models/pose/wlasl
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Calibrate {
    pub fn run(self, wheel: Option<PathBuf>) -> Result<()> {
        let (corpus, scratch) = (Corpus::open(&self.corpus)?, tempfile::tempdir()?);
        let wheel = wheel.map_or_else(|| download(scratch.path()), Ok)?;
        let import = |network: Network| Ok(network.import(&unpack(&wheel, network)?)?);
        let graphs: Vec<Graph> = Network::ALL.into_iter().map(import).collect::<Result<_>>()?;
        let floats: Vec<Model> = graphs[..=Network::Hand as usize]
            .iter()
            .map(|graph| Model::load(&to_float(graph)))
            .collect::<Result<_, _>>()?;
        let (mut networks, mut rng) = (PoseNetworks::new(&floats, false)?, Rng::with_seed(0));
        networks.inputs = Some(Vec::new());
        for path in corpus.entries().iter().filter_map(Entry::file) {
            let mut video = Video::open(path)?;
            while video.next(Duration::ZERO)?.is_some() {}
            let chosen = rng.usize(video.frames / 4..=video.frames * 3 / 4);
            let mut video = Video::open(path)?;
            (0..chosen).try_for_each(|_| video.next(Duration::ZERO).map(drop))?;
            if let Some(Picture { pixels: Pixels::Raw(image), .. }) = video.next(Duration::ZERO)? {
                survey(&mut networks, &image)?;
            }
        }
        let inputs = networks.inputs.unwrap_or_default();
        fs::create_dir_all(&self.output)?;
        for (network, graph) in Network::ALL.into_iter().zip(&graphs) {
            let seen_by = if network == Network::HandLite { Network::Hand } else { network };
            let (name, crops) = (network.manifest().name, inputs.iter().filter(|input| input.0 == seen_by));
            log::info!("measuring the {name} network on {} crops", crops.clone().count());
            let ranges =
                Calibration::measure(graph, crops.map(|input| relit(&input.1, &mut rng)))?.to_bytes();
            let onnx = to_int8(graph, &Calibration::from_bytes(graph, &ranges)?);
            fs::write(self.output.join(format!("{name}.calibration")), ranges)?;
            fs::write(self.output.join(format!("{name}.sha256")), sha256(&onnx) + "\n")?;
        }
        Ok(())
    }
}

/// Runs every network on one picture, as the tracker might.
fn survey(networks: &mut PoseNetworks, image: &Image) -> Result<()> {
    let Some(crop) = networks.person(image, &|face| Some(face.side))?.map(|found| found.1) else {
        return Ok(());
    };
    let Some(body) = networks.body(image, crop)? else { return Ok(()) };
    for side in Side::BOTH.into_iter().filter(|&side| body.wrists_seen[side as usize]) {
        let crop = networks.recrop(image, body.hand_crop(side))?;
        if networks.hand(image, Look { crop, is_fast: false, is_expected: false })?.is_some()
            && side == Side::Right
        {
            networks.palm(image, body.palm_area(side), None)?;
        }
    }
    Ok(())
}

/// Half of the crops get other light and a sensor's noise, so that the ranges suit other cameras.
fn relit(rgb: &[i8], rng: &mut Rng) -> Vec<i8> {
    if rng.bool() {
        return rgb.into();
    }
    let (contrast, brightness, noise) = (0.5 + rng.f32(), rng.f32() * 80.0 - 40.0, rng.f32() * 12.0);
    let tint = [(); 3].map(|()| rng.f32() * 24.0 - 12.0);
    let relight = |(i, &value): (usize, &i8)| {
        f32::from(value) * contrast + brightness + tint[i % 3] + (rng.f32() - 0.5) * noise
    };
    rgb.iter().enumerate().map(relight).map(|value| value as i8).collect()
}
