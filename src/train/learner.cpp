#include "train/learner.h"

namespace flashgat {

Learner::Learner(const TrainingData& prepared, uint64_t seed)
    : backend_(prepared.data.backend()),
      prepared_(prepared),
      key_(seed),
      model_(prepared.spec, seed),
      adam_(backend_, model_.weights().learned_count(), prepared.recipe.learning_rate,
            prepared.recipe.l2) {
  const std::span<const float> initial = model_.weights().values();
  backend_.upload(initial.data(), weights_.resize(backend_, 1, std::ssize(initial)).data,
                  initial.size_bytes());
  blending_.resize(backend_, 2, std::ssize(initial) - model_.weights().learned_count());
  add_worker();
}

void Learner::add_worker() {
  workers_.push_back({{backend_, prepared_.spec.layers, prepared_.spec.pooling}});
}

void Learner::train(int epoch, LossTotals* totals) {
  LossOutput out = {totals};
  prepared_.feed(key_, epoch, [this, &out](const Batch& batch) {
    step(batch, out);
    out.write = Write::accumulate;
  });
}

void Learner::learn(Worker& worker, const Examples& examples, int64_t labels) {
  const RandomKey key = key_.derive(Purpose::dropout).derive(adam_.steps());
  const ConstView<float> logits = worker.pass.forward(laid_out(weights_), examples.input, key);
  examples.targets.learn(backend_, logits, worker.loss,
                         {worker.grad_logits.resize(backend_, logits.rows, logits.cols),
                          static_cast<float>(ratio(1, labels)), prepared_.class_weights.get()});
  worker.loss.write = Write::accumulate;

  const bool first = worker.parts++ == 0;
  Array<float>& gradients = first ? worker.gradients : worker.of_part;
  if (!gradients.view()) backend_.zero(gradients.resize(backend_, 1, weights().cols));
  worker.pass.backward(worker.grad_logits, {model_.weights(), gradients.row(0)});
  if (!first) backend_.copy(gradients, worker.gradients.view(), Write::accumulate);
}

void Learner::step(const Batch& batch, LossOutput out) {
  while (std::ssize(workers_) < batch.tasks) add_worker();
  parallel_for(batch.tasks, [&](int task) {
    Worker& worker = workers_[task];
    worker.parts = 0;
    worker.loss = task == 0 ? out : LossOutput{&worker.totals};
    const auto learn_part = [&](const Examples& examples) {
      learn(worker, examples, batch.labels);
    };
    batch.for_each_part(task, std::cref(learn_part));
  });
  Array<float>& gradients = workers_.front().gradients;
  for (int task = 1; task < batch.tasks; ++task) {  // which only the host has
    backend_.copy(workers_[task].gradients, gradients.view(), Write::accumulate);
    *out.totals += workers_[task].totals;
  }
  adam_.step(weights_.row(0), gradients.row(0));

  // Without momentum or scaling, this is: running += 0.1 · (the batch's − running).
  constexpr AdamStep kBlend = {.beta1 = 0, .beta2 = 1, .l2 = -1, .step_size = -0.1, .epsilon = 1};
  const int64_t learned = model_.weights().learned_count();
  backend_.zero(
      blending_.view());  // old moments would show in the rounding, which a resumed run lacks
  backend_.adam(kBlend, {blending_.view().cols, weights_.row(0) + learned,
                         gradients.row(0) + learned, blending_.row(0), blending_.row(1)});
}

}  // namespace flashgat
