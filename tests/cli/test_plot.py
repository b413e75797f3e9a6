from xml.etree import ElementTree

import numpy as np
from program import ProgramTest

SVG = "{http://www.w3.org/2000/svg}"


class Plot(ProgramTest):
    def test_a_plane_shows_its_curves_and_labels_stay_text(self):
        names = np.array(["<script>&", '="x",\x01'])
        x = np.random.default_rng(0).normal(size=(60, 2))
        self.save(x=x, y=names[(x[:, 0] > 0).astype(int)])
        self.result("fit x.npy --labels y.npy --curves 3 -o m.npz")
        self.result("plot m.npz x.npy --labels y.npy -o p.svg")
        picture = ElementTree.parse(self.folder / "p.svg").getroot()
        before, after = picture.findall(f"{SVG}svg")
        self.assertEqual(len(before.findall(f"{SVG}polyline")), 3)
        self.assertEqual(len(after.findall(f"{SVG}circle")), 60)
        across = [float(dot.get("cx")) for dot in before.findall(f"{SVG}circle")]
        self.assertGreater(np.corrcoef(across, x[:, 0])[0, 1], 0.9999)
        texts = {text.text for text in picture.iter(f"{SVG}text")}
        self.assertLessEqual({"<script>&", '="x",\ufffd'}, texts)

    def test_wider_rows_are_projected(self):
        self.result("fit IRIS --method lfda --dimensions 1 -o m.npz")
        self.result("plot m.npz IRIS -o p.svg")
        self.assertIn("Before: principal components", (self.folder / "p.svg").read_text())
