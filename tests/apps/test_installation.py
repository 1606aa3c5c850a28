"""The archive and the installed tree, far from the checkout and with no GPU."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["METAFUSE_BIN"]).parent
CMAKE = Path(os.environ["CMAKE"])
PROGRAMS = sorted(main.stem for main in (SOURCE / "apps").glob("*.cpp"))
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


class Installation(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name).resolve()
        output_of(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", cls.folder / "made")
        (archive,) = (cls.folder / "made").glob("metafuse-*.tar.gz")
        output_of("tar", "-xzf", archive, cwd=cls.folder)
        shutil.rmtree(cls.folder / "made")
        cls.tree = (cls.folder / archive.name.removesuffix(".tar.gz")).rename(cls.folder / "moved tree")

    def bare(self, program, flags):
        return output_of(program, *flags.split(), cwd=self.folder, env=NO_GPU)

    def assert_self_contained(self, tree, program):
        for name, place in re.findall(r"(\S+) => (.*)", output_of("ldd", tree / "bin" / program)):
            if not re.match(r"lib(c|m|mvec|dl|rt|pthread|resolv)\.so", name):
                self.assertTrue(place.startswith(str(tree)), f"{program} takes {name} from {place}")

    def test_the_archive_holds_the_programs_which_need_only_glibc(self):
        self.assertEqual(sorted(os.listdir(self.tree)), ["bin", "include", "lib", "share"])
        self.assertEqual(sorted(os.listdir(self.tree / "bin")), PROGRAMS)
        for program in PROGRAMS:
            self.assert_self_contained(self.tree, program)
            self.assertIn(program, self.bare(self.tree / "bin" / program, "--help"))

    def test_a_machine_with_no_gpu_trains_on_the_cpu(self):
        link = self.folder / "linked"
        link.symlink_to(self.tree / "bin/train_nodeclf")
        self.assertRegex(self.bare(link, "--data demo --epochs 3 --out run"), "^device: cpu")
        self.assertTrue((self.folder / "run/model.safetensors").is_file())

    def test_the_package_names_no_folder_of_the_build(self):
        for file in (self.tree / "lib/cmake/metafuse").iterdir():
            self.assertNotIn(f"{SOURCE}/", file.read_text())
            self.assertNotIn(f"{BUILD}/", file.read_text())

    def test_the_checks_can_be_moved(self):
        # Installing writes a list of its files into the build folder, under the component's name.
        output_of(CMAKE, "--install", BUILD, "--component", "checks", "--prefix", self.folder / "checks")
        tree = (self.folder / "checks").rename(self.folder / "moved checks")
        self.assert_self_contained(tree, "kernel_tests")
        self.assert_self_contained(tree, "kernel_benchmarks")
        self.assertIn("--bin", output_of(tree / "bench/gpu_check", "--help"))

    def test_the_example_builds_and_its_model_learns(self):
        example = shutil.copytree(self.tree / "share/doc/metafuse/docs/example", self.folder / "example")
        output_of(CMAKE, "-S", example, "-B", example / "build", f"-DCMAKE_PREFIX_PATH={self.tree}",
                  "-DCMAKE_BUILD_TYPE=None")  # fmt: skip
        output_of(CMAKE, "--build", example / "build")
        program = example / "build/bin/train_mean"
        self.assertRegex(self.bare(program, "--help"), "--model .*hmsg.*mean")
        self.bare(program, "--data demo --model mean --dim 16 --epochs 100 --out mean")
        metrics = json.loads((self.folder / "mean/metrics.json").read_text())
        self.assertEqual(metrics["config"]["model"], "mean")
        self.assertGreater(metrics["mean"]["accuracy"], 0.6)
        module = "lib/libmetafuse_cuda.so"
        self.assertEqual((example / "build" / module).exists(), (BUILD / module).exists())
