"""The generated scenes that the recipes run on, and that their pictures show."""

import subprocess

import numpy as np

WIDTH, HEIGHT = 320, 180
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(float)
VIGNETTE = 1 - ((X - WIDTH / 2) ** 2 + (Y - HEIGHT / 2) ** 2) / 150_000


def spots(places, peaks, radius):
    squares = (X[..., None] - places[:, 0]) ** 2 + (Y[..., None] - places[:, 1]) ** 2
    return (peaks * np.exp(-squares / (2 * radius**2))).sum(2)


def somewhere(dice, count):
    return dice.uniform(15, (WIDTH - 15, HEIGHT - 15), (count, 2))


def sky(dice):
    stars = spots(somewhere(dice, 30), 300 + 9000 * dice.random_sample(30) ** 5, 1.1)
    return [2000 * VIGNETTE + stars + dice.normal(0, 30, X.shape)]


def particles(dice):
    places, depths = somewhere(dice, 25), dice.uniform(10, 45, 25)
    for _ in range(12):
        places += dice.normal(0, 0.7, places.shape)
        yield 170 * VIGNETTE - spots(places, depths, 1.8) + dice.normal(0, 1, X.shape)


def yard(dice):
    ground = 110 + Y / 4 + 14 * ((X // 32 + Y // 20) % 2)
    for time in range(24):
        frame = ground + dice.normal(0, 2, X.shape)
        for x, y, shade in (9 * time - 20, 110, 40), (340 - 11 * time, 70, 225):
            body = ((X - x) / 9) ** 2 + ((Y - y) / 25) ** 2 < 1
            frame[body | (np.hypot(X - x, Y - y + 29) < 6)] = shade
        yield frame


def target(dice):
    frame = np.dstack([40 + X / 8, 45 + Y / 6, 55 + 0 * X]) + dice.normal(0, 2, (*X.shape, 3))
    frame[np.hypot(X - 50, Y - 40) < 14] = 250  # a lamp
    for x, tilt in (150, 75), (240, 105):
        turn = np.radians(tilt)
        along = (X - x) * np.cos(turn) + (Y - 95) * np.sin(turn)
        across = (Y - 95) * np.cos(turn) - (X - x) * np.sin(turn)
        frame[(abs(along) < 35) & (abs(across) < 10)] = 30, 240, 110
    return [frame]


def laser(dice, power):
    depth = np.sqrt(np.clip(60**2 - (X - 160) ** 2 - (Y - 90) ** 2, 0, None))
    frame = np.dstack([45 + 1.4 * depth] * 3) + dice.normal(0, 2, (*X.shape, 3))
    line = 130 + np.sqrt(np.clip(52**2 - (Y - 90) ** 2, 0, None)) / 2
    frame[..., 0] += power * np.exp(-(((X - line) / 2) ** 2))
    return [frame]


def pitch(dice):
    turf = np.dstack([38 + 0 * X, 104 + 10 * (X // 40 % 2) - Y / 9, 52 + 0 * X])
    turf[(abs(X - 160) < 1.5) | (abs(np.hypot(X - 160, Y - 90) - 40) < 1.2)] = 215
    for time in range(12):
        frame = turf + dice.normal(0, 0.3, (*X.shape, 1))
        for x, y, marker in (
            (125 - 3 * time, 45, (30, 90, 225)),
            (215 + 3 * time, 150 - 2 * time, (30, 90, 225)),
            (270, 35 + time, (235, 220, 40)),
        ):
            frame[np.hypot(X - x, Y - y) < 26] = 28, 28, 32
            frame[np.hypot(X - x, Y - y) < 8.5] = marker
        frame[np.hypot(X - 30 - 4 * time, Y - 140 + time) < 9.5] = 250, 120, 20
        yield frame


def save(path, frames):
    frames = np.array(list(frames)).round()
    is_deep = frames.max() > 1000
    pixels = frames.astype("<u2") if is_deep else frames.clip(0, 255).astype("u1")
    kind = "gray16le" if is_deep else "rgb24" if frames.ndim == 4 else "gray"
    words = f"ffmpeg -v error -y -f rawvideo -pix_fmt {kind} -s {WIDTH}x{HEIGHT} -i -".split()
    words += ["-c:v", "ffv1"] if path.suffix == ".mkv" else []
    subprocess.run([*words, str(path)], input=pixels.tobytes(), check=True)


def write_all(folder):
    dice = np.random.RandomState(0)
    save(folder / "sky.tiff", sky(dice))
    save(folder / "particles.mkv", particles(dice))
    save(folder / "yard.mkv", yard(dice))
    save(folder / "target.png", target(dice))
    save(folder / "on.png", laser(dice, 120))
    save(folder / "off.png", laser(dice, 0))
    save(folder / "pitch.mkv", pitch(dice))
