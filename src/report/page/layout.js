// Places a small graph's nodes so that their distances follow those along its edges.

function hopsBetween(count, edges) {
  const neighbours = Array.from({ length: count }, () => []);
  for (const [a, b] of edges) {
    neighbours[a].push(b);
    neighbours[b].push(a);
  }
  const hops = neighbours.map((_, start) => {
    const row = new Float32Array(count).fill(-1);
    row[start] = 0;
    const queue = [start];
    for (const node of queue) {
      for (const next of neighbours[node]) {
        if (row[next] >= 0) continue;
        row[next] = row[node] + 1;
        queue.push(next);
      }
    }
    return row;
  });
  const apart = Math.max(...hops.map((row) => Math.max(...row))) / 2 + 2;  // for separate pieces
  return hops.map((row) => row.map((length) => (length < 0 ? apart : length)));
}

/** Stress majorisation, from the distances to far-apart nodes. The longer side comes out across. */
function layOut(count, edges) {
  const hops = hopsBetween(count, edges);
  const farthest = (distance) => hops.reduce((best, _, i) => (distance(i) > distance(best) ? i : best), 0);
  const a = farthest((i) => hops[0][i]);
  const b = farthest((i) => hops[a][i]);
  const c = farthest((i) => Math.min(hops[a][i], hops[b][i]));
  const places = hops.map((row, i) => [row[a] - row[b] + 0.3 * Math.cos(2.4 * i), row[c] + 0.3 * Math.sin(2.4 * i)]);
  for (let round = Math.min(300, 3e7 / count ** 2); count > 1 && round > 0; --round) {
    places.forEach((own, i) => {
      let [x, y, total] = [0, 0, 0];
      for (let j = 0; j < count; ++j) {
        if (j === i) continue;
        const [dx, dy] = [own[0] - places[j][0], own[1] - places[j][1]];
        const stretch = hops[i][j] / (Math.sqrt(dx * dx + dy * dy) || 1);
        const weight = 1 / hops[i][j] ** 2;
        x += weight * (places[j][0] + stretch * dx);
        y += weight * (places[j][1] + stretch * dy);
        total += weight;
      }
      [own[0], own[1]] = [x / total, y / total];
    });
  }
  const turn = Math.atan2(places[a][1] - places[b][1], places[a][0] - places[b][0]);
  return places.map(([x, y]) => [x * Math.cos(turn) + y * Math.sin(turn), y * Math.cos(turn) - x * Math.sin(turn)]);
}

