//! A network's weights by name. Each is made when a block first asks for it.

use std::collections::BTreeMap;

use burn::module::{Module, Param, ParamId};
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::{Device, Tensor, TensorData};
use fastrand::Rng;

/// Each matrix's values, row by row.
pub type Saved = BTreeMap<String, Vec<f32>>;

#[derive(Clone, Copy)]
pub enum Start {
    Constant(f32),
    /// Evenly spread from minus this to this.
    Within(f32),
}

#[derive(Module, Debug, Default)]
struct Matrices {
    params: Vec<Param<Tensor<2>>>,
}

pub struct Weights {
    pub device: Device,
    places: BTreeMap<String, usize>,
    matrices: Matrices,
    /// Values to take up instead of fresh ones.
    saved: Saved,
    seed: u64,
}

/// The same for a name whatever the order of asking, so that a resumed run matches an unbroken one.
fn hash(name: &str) -> u64 {
    name.bytes().fold(0, |hash, byte| Rng::with_seed(hash ^ u64::from(byte)).u64(..))
}

pub fn id(name: &str) -> ParamId {
    ParamId::from(hash(name))
}

pub fn matrix(values: Vec<f32>, shape: [usize; 2], device: &Device) -> Tensor<2> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter::<f32>().collect()
}

impl Weights {
    pub fn new(saved: Saved, seed: u64, device: Device) -> Self {
        Self { device, places: BTreeMap::new(), matrices: Matrices::default(), saved, seed }
    }

    pub fn get(&mut self, name: &str, shape: [usize; 2], start: Start) -> Tensor<2> {
        if !self.places.contains_key(name) {
            let (len, mut rng) = (shape[0] * shape[1], Rng::with_seed(self.seed ^ hash(name)));
            let values =
                self.saved.remove(name).filter(|values| values.len() == len).unwrap_or_else(|| match start {
                    Start::Constant(value) => vec![value; len],
                    Start::Within(limit) => (0..len).map(|_| (rng.f32() * 2.0 - 1.0) * limit).collect(),
                });
            let tensor = matrix(values, shape, &self.device);
            let tensor = if self.device.is_autodiff() { tensor.require_grad() } else { tensor };
            self.places.insert(name.into(), self.matrices.params.len());
            self.matrices.params.push(Param::initialized(id(name), tensor));
        }
        self.matrices.params[self.places[name]].val()
    }

    /// Takes one step down the gradient of `loss`.
    pub fn descend(&mut self, optimiser: &mut ModuleOptimizer, rate: f64, loss: &Tensor<1>) {
        let gradients = GradientsParams::from_grads(loss.backward(), &self.matrices);
        self.matrices = optimiser.step(rate, std::mem::take(&mut self.matrices), gradients);
    }

    pub fn save(&self) -> Saved {
        let used = self
            .places
            .iter()
            .map(|(name, &place)| (name.clone(), values(self.matrices.params[place].val())));
        self.saved.clone().into_iter().chain(used).collect()
    }
}
