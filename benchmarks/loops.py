"""The same model under vizbench's loop and under the usual ones, in images a second."""

import time
from itertools import islice

import numpy as np
import torch
from peers import loader

from vizbench.core.metrics import score
from vizbench.observers.choosing import Asked, choose_observer
from vizbench.training.answers import Answers
from vizbench.training.devices import choose_hardware, tuned_process
from vizbench.training.feed import Feed, in_batches
from vizbench.training.loop import Learner, predict
from vizbench.training.networks import build_network

WARM_UP_STEPS = 8


class Setup:
    def __init__(self, dataset, config, model, device, epochs=None):
        self.dataset, self.config, self.task = dataset, config, dataset.manifest.task
        self.labels = dataset.rows("train")["label"]
        self.observer = choose_observer(model, dataset.manifest, Asked(epochs=epochs))
        self.recipe = self.observer.recipe
        self.hardware = choose_hardware(device, 1)
        self.device = torch.device(self.hardware.device)

    def network(self):
        torch.manual_seed(0)
        answers = Answers.for_task(self.task, self.recipe, self.labels)
        kind, choice = self.observer.architecture, self.observer.choice
        return build_network(kind, choice, self.recipe, self.task, 1, answers)

    def learner(self, network):
        learner = Learner(network, self.recipe, self.hardware, self.labels, ordinal=True)
        return learner, Feed(self.dataset.pngs(self.config, "train"), network, self.device)

    def batches(self, count):
        rows = np.random.default_rng(0).permutation(len(self.labels))
        return in_batches(np.resize(rows, count * self.recipe.batch_size), self.recipe.batch_size)

    def rate(self, stepping, steps):
        def run(count):
            assert len(list(islice(stepping, count))) == count
            if self.device.type == "cuda":
                torch.cuda.synchronize()
            return time.perf_counter()

        start = run(WARM_UP_STEPS)
        return steps * self.recipe.batch_size / (run(steps) - start)

    def ours(self, steps):
        with tuned_process(self.hardware):
            learner, feed = self.learner(self.network())
            return self.rate(learner.learn(feed, self.batches(WARM_UP_STEPS + steps), 0), steps)

    def in_memory(self, steps):
        """The same steps on one batch that is ready."""
        with tuned_process(self.hardware):
            learner, feed = self.learner(self.network())
            images = next(feed.batches(self.batches(1), learner.mixed))
            classes = torch.from_numpy(learner.classes[self.batches(1)[0]]).to(self.device)
            stepping = (
                (learner.accumulate(images, classes, len(images)), learner.update(step))
                for step in range(WARM_UP_STEPS + steps)
            )
            return self.rate(stepping, steps)

    def stock(self, steps, mixed=False, channels_last=False, loaders=0):
        """`datasets`, timm's transform, a `DataLoader` and AdamW."""
        network = self.network()
        form = torch.channels_last if channels_last else torch.contiguous_format
        model = network.module.to(self.device, memory_format=form).train()
        batches = loader(
            self.dataset.path,
            self.config,
            "train",
            shuffle=True,
            num_workers=loaders,
            pin_memory=self.device.type == "cuda",
        )
        optimizer = torch.optim.AdamW(model.parameters())

        def stepping():
            for batch in batches:
                images = batch["image"].to(self.device, memory_format=form, non_blocking=True)
                with torch.autocast(self.device.type, torch.bfloat16, mixed):
                    logits = model(images)
                classes = (batch["label"] - int(self.labels.min())).to(self.device)
                torch.nn.functional.cross_entropy(logits.float(), classes).backward()
                optimizer.step()
                optimizer.zero_grad()
                yield

        return self.rate(stepping(), steps)

    def seconds_to_error(self, level, steps_between_checks, most_seconds):
        """Training time until validation reaches `level`, or None; and the best error seen."""
        with tuned_process(self.hardware):
            network, spent, best = self.network(), 0.0, np.inf
            learner, feed = self.learner(network)
            held_out = Feed(self.dataset.pngs(self.config, "validation", 200), network, self.device)
            labels = self.dataset.rows("validation")["label"][:200]
            batches = self.batches(learner.total_steps)
            for first in range(0, len(batches), steps_between_checks):
                start = time.perf_counter()
                list(learner.learn(feed, batches[first : first + steps_between_checks], first))
                spent += time.perf_counter() - start
                learner.recalibrate(feed, batches[:4])
                said = network.answers.predictions(predict(learner.module, held_out))
                best = min(best, score(self.task.metric, labels, said))
                if best <= level or spent > most_seconds:
                    break
        return spent if best <= level else None, best
