// Extends each of some values to whole bytes.
module dse_widen #(
    parameter int COUNT  = 4,
    parameter int BITS   = 12,
    parameter int BYTES  = 2,
    parameter bit SIGNED = 0
) (
    input  logic [   COUNT*BITS-1:0] values_i,
    output logic [COUNT*8*BYTES-1:0] bytes_o
);
  localparam int WIDE = 8 * BYTES;

  for (genvar i = 0; i < COUNT; i++) begin : gen_value
    logic [BITS-1:0] value;

    assign value = values_i[i*BITS+:BITS];
    assign bytes_o[i*WIDE+:WIDE] = WIDE'($signed({SIGNED && value[BITS-1], value}));
  end
endmodule
