-- Keeps the frame that the host writes in bytes, and after each start offers it in samples.
library ieee;
use ieee.std_logic_1164.all;
use work.skeleton_pkg.all;

entity skeleton_frame_ingress is
  generic (WIDTH, DEPTH : positive);
  port (
    clk, rst   : in  std_logic;
    wr_enable  : in  std_logic;
    wr_address : in  std_logic_vector(15 downto 0);
    wr_data    : in  std_logic_vector(7 downto 0);
    start      : in  std_logic;
    valid      : out std_logic;
    ready      : in  std_logic;
    sample     : out std_logic_vector(WIDTH - 1 downto 0);
    sent       : out std_logic
  );
end entity;

architecture rtl of skeleton_frame_ingress is
  constant BYTES : positive := get_width_in_bytes(WIDTH);

  signal wr_index, rd_index : natural range 0 to fmax(DEPTH - 1, 1) := 0;
  signal wr_lane            : natural range 0 to fmax(BYTES - 1, 1);
  signal hit, fetch         : std_logic;
  signal fetching, offered  : std_logic := '0';
begin
  place : entity work.skeleton_byte_address
    generic map (BYTES => BYTES, DEPTH => DEPTH)
    port map (address => wr_address, hit => hit, index => wr_index, lane => wr_lane);

  lanes : for lane in 0 to BYTES - 1 generate
    constant BITS : positive := fmin(8, WIDTH - 8 * lane);
    signal wr     : std_logic;
  begin
    wr <= wr_enable and hit when wr_lane = lane else '0';

    ram : entity work.skeleton_ram
      generic map (WIDTH => BITS, DEPTH => DEPTH)
      port map (
        clk => clk, wr => wr, wr_index => wr_index, wr_data => wr_data(BITS - 1 downto 0),
        rd => fetch, rd_index => rd_index, rd_data => sample(8 * lane + BITS - 1 downto 8 * lane)
      );
  end generate;

  fetch <= fetching and (ready or not offered);
  valid <= offered;
  sent  <= not (fetching or offered);

  process (clk)
  begin
    if rising_edge(clk) then
      if ready = '1' then
        offered <= '0';
      end if;
      if fetch = '1' then
        offered <= '1';
        if rd_index = DEPTH - 1 then
          fetching <= '0';
        else
          rd_index <= rd_index + 1;
        end if;
      end if;
      if start = '1' then
        fetching <= '1';
        rd_index <= 0;
      end if;
      if rst = '1' then
        fetching <= '0';
        offered  <= '0';
      end if;
    end if;
  end process;
end architecture;
