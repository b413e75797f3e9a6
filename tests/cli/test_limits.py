"""The program under a process's limits, and with the environment's settings."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
from program import IRIS, ProgramTest


class Limits(ProgramTest):
    def fit(self, data, *words, megabytes=None, stack_megabytes=None, **environment):
        def limit():
            limits = {resource.RLIMIT_AS: megabytes, resource.RLIMIT_STACK: stack_megabytes}
            for kind, size in limits.items():
                if size:
                    resource.setrlimit(kind, (size << 20, size << 20))

        command = [os.environ["MENSURA"], "fit", str(data), "-o", "m.npz", *words]
        return subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | environment,
            preexec_fn=limit,
            capture_output=True,
            text=True,
            check=False,
        )

    def test_work_that_passes_the_address_space_limit_is_refused_at_once(self):
        self.save(x=np.random.default_rng(0).normal(size=(5000, 3)), y=np.arange(5000) % 2)
        words = ["x.npy", "--labels", "y.npy", "--method", "rkml", "--landmarks"]
        done = self.fit(*words, "5000", megabytes=400)
        self.assertEqual(done.returncode, 2)
        self.assertIn("landmarks would need", done.stderr)
        self.assertIn("ulimit -v", done.stderr)
        self.assertEqual(self.fit(*words, "100", megabytes=400).returncode, 0)

    def test_a_fit_goes_on_when_threads_cannot_be_started(self):
        self.assertEqual(self.fit(IRIS, "--threads", "1").returncode, 0)
        alone = (self.folder / "m.npz").read_bytes()
        # There is room for one thread's stack and no second, and plenty is left for the fit.
        done = self.fit(IRIS, "--threads", "64", megabytes=600, stack_megabytes=300)
        self.assertEqual(done.returncode, 0)
        self.assertEqual((self.folder / "m.npz").read_bytes(), alone)

    def test_omp_num_threads_limits_the_default(self):
        def most_threads(setting):
            command = [os.environ["MENSURA"], "fit", str(IRIS), "--steps", "1500", "-o", "m.npz"]
            environment = os.environ | {"OMP_NUM_THREADS": setting}
            most = 0
            with subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=subprocess.DEVNULL
            ) as process:
                while process.poll() is None:
                    most = max(most, len(list(Path(f"/proc/{process.pid}/task").iterdir())))
            return most

        self.assertEqual(most_threads("1"), 1)
        self.assertLessEqual(most_threads("999"), len(os.sched_getaffinity(0)))

    def test_the_environment_caps_the_instruction_set(self):
        self.assertEqual(self.fit(IRIS, MENSURA_MAX_INSTRUCTION_SET="scalar").returncode, 0)
        done = self.fit(IRIS, MENSURA_MAX_INSTRUCTION_SET="avx3")
        self.assertEqual(done.returncode, 2)
        self.assertIn('MENSURA_MAX_INSTRUCTION_SET is "avx3"', done.stderr)
