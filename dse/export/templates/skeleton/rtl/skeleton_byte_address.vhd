-- Which sample of a byte-padded buffer an address names, and which of its bytes.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use work.skeleton_pkg.all;

entity skeleton_byte_address is
  generic (BYTES, DEPTH : positive);
  port (
    address : in  std_logic_vector(15 downto 0);
    hit     : out std_logic;
    index   : out natural range 0 to fmax(DEPTH - 1, 1);
    lane    : out natural range 0 to fmax(BYTES - 1, 1)
  );
end entity;

architecture rtl of skeleton_byte_address is
begin
  -- Long division, whose remainder is so short that each step is a few LUTs.
  process (address)
    variable quotient : unsigned(15 downto 0);
    variable rest     : unsigned(log2(BYTES) downto 0);
  begin
    quotient := (others => '0');
    rest     := (others => '0');
    for i in log2(BYTES * DEPTH) - 1 downto 0 loop
      rest    := shift_left(rest, 1);
      rest(0) := address(i);
      if rest >= BYTES then
        rest        := rest - BYTES;
        quotient(i) := '1';
      end if;
    end loop;

    hit   <= '0';
    index <= 0;
    lane  <= 0;
    if unsigned(address) < BYTES * DEPTH then
      hit   <= '1';
      index <= to_integer(quotient);
      lane  <= to_integer(rest);
    end if;
  end process;
end architecture;
