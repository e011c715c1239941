const arrivedAt = Number(process.hrtime.bigint());
console.log(JSON.stringify({ arrivedAt, element: 42 }));
